package main

import (
	"os"
	"time"
)

type Queue struct{ items []int }

func (q *Queue) Len() int { return len(q.items) }

func (q *Queue) Push(item int) { q.items = append(q.items, item) }

func main() {
	var queue *Queue
	switch os.Args[1] {
	case "nil":
		println(queue.Len())
	case "deadlock":
		<-make(chan int)
	case "race":
		queue = &Queue{}
		go queue.Push(1)
		time.Sleep(50 * time.Millisecond)
		println(queue.Len())
	}
}
