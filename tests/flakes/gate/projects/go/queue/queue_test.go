package queue

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func trouble(name string) bool { return slices.Contains(strings.Split(os.Getenv("TROUBLE"), ","), name) }

func TestDrain(t *testing.T) {
	if trouble("flake") {
		t.Errorf("%d items left, want 0", 4)
	}
	if trouble("flake-again") {
		t.Errorf("%d items left, want 0", 7)
	}
	if trouble("error") {
		t.Errorf("the queue is still open")
	}
}

func TestFill(t *testing.T) {
	if trouble("other") {
		t.Fatal("nothing was added")
	}
	if trouble("crash") {
		var counts map[string]int
		counts["added"]++
	}
	if trouble("exit") {
		os.Exit(1)
	}
}
