package main

import (
	"testing"
	"time"
)

func TestEmpty(t *testing.T) { t.Log("error: none expected") }

func TestLen(t *testing.T) {
	t.Run("empty", func(t *testing.T) {})
	t.Run("one item", func(t *testing.T) {
		t.Errorf("Len() = %d, want 2", (&Queue{[]int{1}}).Len())
	})
}

func TestNil(t *testing.T) { (*Queue)(nil).Push(1) }

func TestSlow(t *testing.T) { time.Sleep(time.Minute) }
