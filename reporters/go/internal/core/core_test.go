package core

import (
	"errors"
	"log/slog"
	"net"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestIntervals(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"": 5 * time.Second, "30": 30 * time.Second, " 30 S\r\n": 30 * time.Second, "0.5": 500 * time.Millisecond, "1m": time.Minute,
	} {
		t.Setenv("POOLSCOPE_INTERVAL", text)
		if got, err := resolveInterval(0); got != want {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestEndpoints(t *testing.T) {
	for list, want := range map[string][]string{
		"": {"http://127.0.0.1:7665/api/v1/push"},
		" HTTPS://A.example/x/ , b.example:1,,http://b.example:1/": {"https://a.example/x/api/v1/push", "http://b.example:1/api/v1/push"},
	} {
		if got, err := endpoints(list); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, %v", list, got, err)
		}
	}
}

func TestClipKeepsWholeCharacters(t *testing.T) {
	if got := clip("aéé", 4); got != "aé" {
		t.Fatal(got)
	}
}

func TestAnOutageIsLoggedAgainOnlyAfterAQuietTime(t *testing.T) {
	var log strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	s := newSender("", "")
	for _, second := range []int64{0, 5, 500, 1000, 1601} {
		s.failed(errors.New("down"), time.Unix(second, 0))
	}
	if strings.Count(log.String(), "\n") != 2 {
		t.Fatal(log.String())
	}
}

func TestSitesAreRationedUntilPoolscopeAsks(t *testing.T) {
	pool := &fakePool{}
	s := session{entries: []*entry{{pool: pool, name: "cache"}}, suspects: map[*sender][]string{}}
	asker, other := &sender{}, &sender{}
	now := time.Duration(0)
	expectOf10000InASecond := func(want int) {
		t.Helper()
		captured := 0
		now += time.Minute
		for range 10_000 {
			if now += 100 * time.Microsecond; pool.maySpendOnSite(now) {
				captured++
			}
		}
		if captured != want {
			t.Fatalf("captured %d, want %d", captured, want)
		}
	}
	expectOf10000InASecond(siteBurst + 100)
	s.suspect(asker, []string{"cache"})
	s.suspect(other, nil)
	expectOf10000InASecond(siteBurst + 2000)
	s.suspect(asker, nil)
	expectOf10000InASecond(siteBurst + 100)
}

type fakePool struct {
	Ledger
	unused
}

type unused interface {
	Key() any
	Closed() bool
	Read() (Report, bool)
}

func TestConnectionsThatComeAndGoDoNotPileUp(t *testing.T) {
	var ledger Ledger
	ledger.Lend(0, &net.TCPAddr{Port: 7}, 0)
	for id := uint64(1); id <= 10*spareEntries; id++ {
		ledger.Lend(id, nil, 0)
		ledger.TakeBack(id, time.Second)
		ledger.TakeBack(id, time.Minute)
	}
	report := Report{Active: 5}
	ledger.Fill(&report)
	if len(ledger.loans) > 2*spareEntries || len(report.Held) != 1 || report.Held[0].Port != 7 || report.HoldSeconds != 10*spareEntries {
		t.Fatalf("%d entries, %+v", len(ledger.loans), report)
	}
}

func TestOnlyTheLongestHeldAreListed(t *testing.T) {
	var ledger Ledger
	for port := 1; port <= 40; port++ {
		ledger.Lend(uint64(port), &net.TCPAddr{Port: port}, time.Duration(port))
	}
	ledger.Pin(1)
	report := Report{Active: 40}
	ledger.Fill(&report)
	if len(report.Held) != 32 || report.Held[0].Port != 2 || report.Held[31].Port != 33 || report.Pinned != 1 {
		t.Fatalf("%+v", report)
	}
}
