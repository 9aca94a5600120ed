// Package core is the part of the reporter that knows no client library.
package core

import (
	"cmp"
	"log/slog"
	"sync"
	"sync/atomic"
)

// Pool is a library's pool, seen through a weak reference. Its methods are called one at a time.
type Pool interface {
	// Key is equal for two views of one pool.
	Key() any
	// Closed reports whether the pool is closed or collected.
	Closed() bool
	// Read gives the pool's numbers, or false if there is nothing to show.
	Read() (Report, bool)
	SetSuspect(bool)
}

// The process has one session, because each push lists all of its pools.
var process struct {
	sync.Mutex
	settings Settings
	session  *session
	watches  int
	refused  bool
}

// Watch is the reporting of one client.
type Watch struct {
	name    string
	session *session // nil if the settings are bad
	stopped atomic.Bool
}

// Configure sets the settings of the next session.
func Configure(settings Settings) {
	process.Lock()
	defer process.Unlock()
	if process.session != nil {
		slog.Warn("poolscope: Configure has no effect after a pool is watched")
		return
	}
	process.settings, process.refused = settings, false
}

// NewWatch starts reporting, if this is the first watch.
func NewWatch(name string) *Watch {
	process.Lock()
	defer process.Unlock()
	if process.session == nil && !process.refused {
		var err error
		if process.session, err = startSession(process.settings); err != nil {
			slog.Error("poolscope: not reporting", "error", err)
			process.refused = true
		}
		process.watches = 0
	}
	process.watches++
	return &Watch{name: cmp.Or(name, "redis"), session: process.session}
}

// Add reports a pool under the watch's name and a suffix. attach is called only if the pool is new.
func Add(w *Watch, suffix string, key any, attach func() Pool) {
	if w.session != nil && !w.stopped.Load() {
		w.session.add(w, suffix, key, attach)
	}
}

// Stop ends this watch. Stopping the last one says goodbye to poolscope, within a second.
func (w *Watch) Stop() {
	process.Lock()
	defer process.Unlock()
	if w.stopped.Swap(true) || w.session != process.session {
		return
	}
	if process.watches--; process.watches == 0 {
		endSession()
	}
}

// Stop ends every watch.
func Stop() {
	process.Lock()
	defer process.Unlock()
	endSession()
}

func endSession() {
	if process.session != nil {
		process.session.end()
		process.session = nil
	}
}
