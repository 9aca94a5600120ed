package shop;

import java.util.concurrent.Callable;

/** For the benchmark: makes as many GETs as each line says, and answers with the seconds. */
final class GetLoop {
  static final int PORT = Integer.parseInt(System.getenv("REDIS_PORT"));

  private GetLoop() {}

  static void serve(Callable<Object> get) throws Exception {
    Console.serve(line -> secondsFor(Integer.parseInt(line), get));
  }

  private static double secondsFor(int gets, Callable<Object> get) throws Exception {
    long start = System.nanoTime();
    for (int i = 0; i < gets; i++) {
      get.call();
    }
    return (System.nanoTime() - start) / 1e9;
  }
}
