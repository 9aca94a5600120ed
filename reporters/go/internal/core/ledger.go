package core

import (
	"cmp"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	maxHeld      = 32
	spareEntries = 1024
	// The time between two captures of a borrowing site in one pool, and how many may come at once.
	siteGap        = time.Second / 100
	suspectSiteGap = time.Second / 2000
	siteBurst      = 200
)

var epoch = time.Now()

// Now reads the monotonic clock alone, at half the cost of time.Now.
func Now() time.Duration { return time.Since(epoch) }

type loan struct {
	since  time.Duration
	local  net.Addr
	site   *stack
	pinned bool
	isOut  bool
}

// Ledger counts what the libraries do not: who has which connection, since when, and hold times.
// It knows connections by number, and keeps none alive. The zero value is ready for use.
type Ledger struct {
	suspect  atomic.Bool
	nextSite atomic.Int64

	mu sync.Mutex
	// A returned connection keeps its entry, which makes its next borrow cheap.
	loans       map[uint64]*loan
	sweepAt     int
	borrowed    uint64
	holdSeconds float64
}

// SetSuspect raises or lowers the budget for capturing sites.
func (l *Ledger) SetSuspect(suspect bool) { l.suspect.Store(suspect) }

// Lend begins a borrow. It must run on the borrower's goroutine.
func (l *Ledger) Lend(id uint64, local net.Addr, now time.Duration) {
	var site *stack
	if l.maySpendOnSite(now) {
		site = captureStack()
	}
	l.mu.Lock()
	entry := l.loans[id]
	if entry == nil {
		entry = l.add(id)
	}
	*entry = loan{since: now, local: local, site: site, isOut: true}
	l.borrowed++
	l.mu.Unlock()
}

// add makes an entry. Not every closing is heard of, so it drops the unused ones as they pile up.
func (l *Ledger) add(id uint64) *loan {
	if l.loans == nil {
		l.loans = map[uint64]*loan{}
	}
	if len(l.loans) >= l.sweepAt {
		maps.DeleteFunc(l.loans, func(_ uint64, entry *loan) bool { return !entry.isOut })
		l.sweepAt = 2*len(l.loans) + spareEntries
	}
	l.loans[id] = &loan{}
	return l.loans[id]
}

func (l *Ledger) maySpendOnSite(now time.Duration) bool {
	next := l.nextSite.Load()
	if next != 0 && int64(now) < next {
		return false
	}
	gap := siteGap
	if l.suspect.Load() {
		gap = suspectSiteGap
	}
	earliest := now - siteBurst*gap
	if next != 0 {
		earliest = max(earliest, time.Duration(next))
	}
	// Of two borrowers that race, both capture, and one pays.
	l.nextSite.CompareAndSwap(next, int64(earliest+gap))
	return true
}

// TakeBack ends a borrow, if there is one.
func (l *Ledger) TakeBack(id uint64, now time.Duration) {
	l.mu.Lock()
	if ended := l.loans[id]; ended != nil && ended.isOut {
		ended.isOut = false
		if !ended.pinned {
			l.holdSeconds += (now - ended.since).Seconds()
		}
	}
	l.mu.Unlock()
}

// Pin marks a borrowed connection as kept on purpose.
func (l *Ledger) Pin(id uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if kept := l.loans[id]; kept != nil {
		kept.pinned = true
	}
}

// Fill adds the ledger's numbers to a report whose Active is set.
func (l *Ledger) Fill(report *Report) {
	l.mu.Lock()
	var loans []loan
	for _, entry := range l.loans {
		if entry.isOut {
			loans = append(loans, *entry)
		}
	}
	report.Borrowed, report.HoldSeconds = l.borrowed, l.holdSeconds
	l.mu.Unlock()
	now := Now()

	all := len(loans)
	loans = slices.DeleteFunc(loans, func(l loan) bool { return l.pinned })
	slices.SortFunc(loans, func(a, b loan) int { return cmp.Compare(a.since, b.since) })
	// Active was read a moment earlier, and the report must agree with itself.
	report.Pinned = min(all-len(loans), report.Active)
	inUse := report.Active - report.Pinned
	report.Held = make([]Held, min(len(loans), maxHeld, inUse))
	for i := range report.Held {
		report.Held[i] = Held{Seconds: (now - loans[i].since).Seconds(), Site: loans[i].site.describe()}
		if address, ok := loans[i].local.(*net.TCPAddr); ok {
			report.Held[i].Port = address.Port
		}
	}
	if len(report.Held) > 0 {
		report.OldestBorrowSeconds = Known(report.Held[0].Seconds)
	} else if inUse == 0 {
		report.OldestBorrowSeconds = Known(0.0)
	}
}
