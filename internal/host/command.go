// Package host runs a command on a Kafka node, over SSH or locally.
//
// Two types matter. An [Inventory] resolves flags and the config file into each [Node]'s target and commands, and a
// [Runner] runs commands there. The package never retries a command and never judges what one achieved: callers
// learn that from the cluster.
package host

import "io"

// Command is a shell command line to run on a target.
type Command struct {
	Line         string
	Stdin        io.Reader
	Env          []string // NAME=value pairs added to the environment; local executor only
	Unprivileged bool     // never through sudo
}

// Result is how a command ended. Of output beyond 1 MiB, each stream keeps the end.
type Result struct {
	Status         int // 128 plus the signal's number if a signal ended it
	Stdout, Stderr string
}
