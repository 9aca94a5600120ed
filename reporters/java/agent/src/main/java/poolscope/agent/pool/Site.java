package poolscope.agent.pool;

/** A borrower's stack. Naming its frames is slow, and is left until the borrow is reported. */
final class Site {
  private Throwable trace = new Throwable();
  private String text;

  /** The app's line, or null if the stack has none. */
  String text() {
    if (trace != null) {
      text = AppFrames.site(trace.getStackTrace());
      trace = null;
    }
    return text;
  }
}
