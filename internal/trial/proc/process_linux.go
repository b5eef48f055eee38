package proc

import (
	"bytes"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

var adopting atomic.Bool

// AdoptOrphans makes this process the parent of whatever its trials leave behind, so that
// it can end daemons too. That changes the whole process, so only a command may ask for it.
func AdoptOrphans() { adopting.Store(true) }

// An orphanage ends the processes that have outlived their trials.
type orphanage struct {
	children *os.File // lists the children of this process's main thread, where orphans go
	// foreign are the process groups of children that no trial started.
	foreign []int

	// forking is held for reading from a command's start until it is listed in running.
	forking sync.RWMutex
	mu      sync.Mutex
	text    bytes.Buffer
	started int
	running map[*tree]int // with its place in the order of starts
	// unclaimed holds the living orphans, each with how many trials had started when it was first seen.
	unclaimed map[int]int
}

// orphans is nil unless they are adopted.
var orphans = sync.OnceValue(func() *orphanage {
	if !adopting.Load() {
		return nil
	}
	children, err := os.Open("/proc/self/task/" + strconv.Itoa(os.Getpid()) + "/children")
	if err != nil || unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != nil {
		return nil
	}
	o := &orphanage{children: children, foreign: []int{syscall.Getpgrp()}, running: map[*tree]int{}, unclaimed: map[int]int{}}
	// The watchdog, and whatever a script started before it ran `exec fumble`.
	for _, pid := range childrenOf(os.Getpid()) {
		group, _ := syscall.Getpgid(pid)
		o.foreign = append(o.foreign, group)
	}
	go func() {
		// A workflow may be waiting for a daemon of its own to disappear.
		for range time.Tick(200 * time.Millisecond) {
			o.sweep(nil)
		}
	}()
	return o
})

func (t *tree) start(cmd *exec.Cmd) error {
	o := orphans()
	if o != nil {
		o.forking.RLock()
		defer o.forking.RUnlock()
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	if t.root = cmd.Process.Pid; o != nil {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.started++
		o.running[t] = o.started
	}
	return nil
}

func (t *tree) kill() {
	killDescendants(t.root)
	t.killGroup()
}

// end follows the wait for the root.
func (t *tree) end() {
	t.killGroup()
	if o := orphans(); o != nil {
		o.mu.Lock()
		delete(o.running, t)
		o.mu.Unlock()
		o.sweep(t)
	}
}

// killDescendants stops each process before it reads its children, so that none is born or orphaned meanwhile.
func killDescendants(pid int) bool {
	if syscall.Kill(pid, syscall.SIGSTOP) != nil {
		return false
	}
	for _, child := range childrenOf(pid) {
		killDescendants(child)
	}
	return syscall.Kill(pid, syscall.SIGKILL) == nil
}

func childrenOf(pid int) (children []int) {
	lists, _ := filepath.Glob("/proc/" + strconv.Itoa(pid) + "/task/*/children")
	for _, path := range lists {
		list, _ := os.ReadFile(path) // the process may have gone
		children = append(children, parsePIDs(list)...)
	}
	return children
}

func parsePIDs(list []byte) []int {
	var pids []int
	for field := range bytes.FieldsSeq(list) {
		if pid, err := strconv.Atoi(string(field)); err == nil && pid > 1 {
			pids = append(pids, pid)
		}
	}
	return pids
}

// sweep reaps dead orphans, and kills those whose trial is over. With none, it costs one small read.
func (o *orphanage) sweep(ended *tree) {
	if len(o.list()) == 0 {
		return
	}
	o.forking.Lock()
	defer o.forking.Unlock()
	// Each death can leave more orphans.
	for again := true; again; {
		again = false
		for _, pid := range o.list() {
			gone := reap(pid, syscall.WNOHANG) || o.abandoned(pid, ended) && killDescendants(pid) && reap(pid, 0)
			if gone {
				again = true
				delete(o.unclaimed, pid)
			}
		}
	}
}

func reap(pid, options int) bool {
	for {
		if reaped, err := syscall.Wait4(pid, nil, options, nil); err != syscall.EINTR {
			return reaped == pid
		}
	}
}

// list returns the children that nothing else is waiting for.
func (o *orphanage) list() []int {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.text.Reset()
	_, _ = o.text.ReadFrom(io.NewSectionReader(o.children, 0, math.MaxInt32))
	return slices.DeleteFunc(parsePIDs(o.text.Bytes()), func(pid int) bool {
		for t := range o.running {
			if t.root == pid {
				return true
			}
		}
		group, err := syscall.Getpgid(pid)
		return err != nil || slices.Contains(o.foreign, group)
	})
}

// abandoned tells an orphan of the ended trial by its group or its environment. Any
// other is abandoned once every trial that could have started it is over.
func (o *orphanage) abandoned(pid int, ended *tree) bool {
	if ended != nil {
		group, _ := syscall.Getpgid(pid)
		environment, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
		if group == ended.root || ended.mark != "" && bytes.Contains(environment, []byte(ended.mark)) {
			return true
		}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if _, seen := o.unclaimed[pid]; !seen {
		o.unclaimed[pid] = o.started
	}
	for _, place := range o.running {
		if place <= o.unclaimed[pid] {
			return false
		}
	}
	return true
}
