package core

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"
)

const (
	maxPools    = 2000
	goodbyeTime = time.Second
)

type entry struct {
	watch *Watch
	pool  Pool
	name  string
}

// session is the pushes of this process from the first to the goodbye.
type session struct {
	settings Settings
	started  time.Time
	cancel   context.CancelFunc
	senders  sync.WaitGroup

	mu       sync.Mutex
	entries  []*entry
	suspects map[*sender][]string
	tooMany  sync.Once
}

func startSession(given Settings) (*session, error) {
	settings, err := given.resolved()
	if err != nil {
		return nil, err
	}
	targets, err := endpoints(settings.URL)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	s := &session{settings: settings, started: time.Now(), cancel: cancel, suspects: map[*sender][]string{}}
	for _, endpoint := range targets {
		s.senders.Go(func() { s.pushUntilStopped(ctx, newSender(endpoint, settings.Token)) })
	}
	return s, nil
}

func (s *session) end() {
	s.cancel()
	s.senders.Wait()
}

func (s *session) pushUntilStopped(ctx context.Context, to *sender) {
	// The first push waits for the app's other pools to be watched.
	timer := time.NewTimer(min(s.settings.Interval, time.Second))
	defer timer.Stop()
	for pushed := false; ; pushed = true {
		select {
		case <-ctx.Done():
			if pushed {
				s.sayGoodbye(to)
			}
			return
		case <-timer.C:
		}
		timer.Reset(s.settings.Interval)
		if err := s.pushOnce(ctx, to); err != nil && ctx.Err() == nil {
			to.failed(err, time.Now())
		}
	}
}

func (s *session) pushOnce(ctx context.Context, to *sender) (err error) {
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("cannot read a pool: %v", problem)
		}
	}()
	suspects, err := to.send(ctx, s.body(s.read()))
	if err == nil {
		s.suspect(to, suspects)
	}
	return err
}

func (s *session) sayGoodbye(to *sender) {
	ctx, cancel := context.WithTimeout(context.Background(), goodbyeTime)
	defer cancel()
	body := s.body([]Report{})
	body.Goodbye = true
	_, _ = to.send(ctx, body) // Without it, poolscope forgets this process a little later.
}

func (s *session) body(pools []Report) push {
	seconds := func(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }
	return push{
		App: s.settings.App, Process: s.settings.Process, Version: s.settings.Version,
		Address: s.settings.Address, Labels: s.settings.Labels,
		Started: seconds(s.started), Sent: seconds(time.Now()), Complete: true, Pools: pools,
	}
}

// add takes in a pool, unless it is watched already. Pools that ask for one name get #2, #3 and so on.
func (s *session) add(watch *Watch, suffix string, key any, attach func() Pool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prune()
	taken := make(map[string]bool, len(s.entries))
	for _, e := range s.entries {
		if e.pool.Key() == key {
			return
		}
		taken[e.name] = true
	}
	if len(s.entries) == maxPools {
		s.tooMany.Do(func() { slog.Warn("poolscope: further pools are not reported", "limit", maxPools) })
		return
	}
	for number, tail := 2, suffix; ; number, tail = number+1, fmt.Sprint("#", number, suffix) {
		tail = clip(tail, maxNameBytes)
		if unique := clip(watch.name, maxNameBytes-len(tail)) + tail; !taken[unique] {
			s.entries = append(s.entries, &entry{watch: watch, pool: attach(), name: unique})
			return
		}
	}
}

func (s *session) prune() {
	s.entries = slices.DeleteFunc(s.entries, func(e *entry) bool { return e.watch.stopped.Load() || e.pool.Closed() })
}

func (s *session) read() []Report {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prune()
	reports := make([]Report, 0, len(s.entries))
	for _, e := range s.entries {
		if report, ok := e.pool.Read(); ok {
			report.Name = e.name
			report.Server = clip(report.Server, maxNameBytes)
			report.ClientName = clip(report.ClientName, maxNameBytes)
			reports = append(reports, report)
		}
	}
	return reports
}

// suspect captures sites eagerly in the pools that any poolscope now asks for.
func (s *session) suspect(asker *sender, names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.suspects[asker] = names
	wanted := map[string]bool{}
	for _, list := range s.suspects {
		for _, name := range list {
			wanted[name] = true
		}
	}
	for _, e := range s.entries {
		e.pool.SetSuspect(wanted[e.name])
	}
}
