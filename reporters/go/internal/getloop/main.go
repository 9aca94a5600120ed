// Getloop is the app that ../bench/cost.py measures. Its argument is the library.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	redigoredis "github.com/gomodule/redigo/redis"
	"github.com/redis/go-redis/v9"

	"example.com/poolscope.git/reporters/go/goredis"
	"example.com/poolscope.git/reporters/go/redigo"
)

func main() {
	connect := map[string]func(string, bool) func() error{"go-redis": withGoRedis, "redigo": withRedigo}[os.Args[1]]
	get := connect("127.0.0.1:"+os.Getenv("REDIS_PORT"), os.Getenv("POOLSCOPE_URL") != "")
	for {
		var gets int
		if _, err := fmt.Scanln(&gets); err != nil {
			return
		}
		begun := time.Now()
		for range gets {
			if err := get(); err != nil {
				log.Fatal(err)
			}
		}
		fmt.Println("=", time.Since(begun).Seconds())
	}
}

func withGoRedis(server string, watched bool) func() error {
	client := redis.NewClient(&redis.Options{Addr: server})
	if watched {
		goredis.Watch("carts", client)
	}
	return func() error { return client.Get(context.Background(), "cart").Err() }
}

func withRedigo(server string, watched bool) func() error {
	pool := &redigoredis.Pool{MaxIdle: 1, Dial: func() (redigoredis.Conn, error) { return redigoredis.Dial("tcp", server) }}
	borrow := pool.Get
	if watched {
		borrow = redigo.Watch("carts", pool).Get
	}
	return func() error {
		conn := borrow()
		defer conn.Close()
		_, err := conn.Do("GET", "cart")
		return err
	}
}
