//go:build unix

package proc

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// watchScript sleeps until its input closes, which happens however fumble ends. It then
// kills each trial in the table: its group and, where there is a /proc, all that carries its mark.
const watchScript = `trap '' HUP INT TERM
read -r _
while read -r group mark; do
	[ "${group:-0}" -gt 1 ] && kill -s KILL -- "-$group"
	[ -n "$mark" ] || continue
	for again in 1 2; do
		for file in $(grep -lsF -e "$mark" /proc/[0-9]*/environ); do
			file=${file#/proc/}
			kill -s KILL "${file%/*}"
		done
	done
done <&3`

// rowSize fits a process id and a mark.
const rowSize = 128

// A watchTable lists the running trials, in a file without a name, for one
// process that outlives a killed fumble. A trial costs it three small writes.
type watchTable struct {
	file, lifeline *os.File

	mu   sync.Mutex
	rows int
	free []int
}

// watchdog is nil if it could not be started. Trials then run without it.
var watchdog = sync.OnceValue(func() *watchTable {
	file, err := os.CreateTemp("", "fumble-")
	if err != nil {
		return nil
	}
	_ = os.Remove(file.Name())
	input, lifeline, err := os.Pipe()
	if err != nil {
		return nil
	}
	defer input.Close()
	cmd := exec.Command("/bin/sh", "-c", watchScript, "fumble-watchdog")
	cmd.Dir, cmd.Stdin, cmd.ExtraFiles = "/", input, []*os.File{file}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if cmd.Start() != nil {
		return nil
	}
	return &watchTable{file: file, lifeline: lifeline}
})

type watchRow struct {
	table *watchTable
	index int
}

func (w *watchTable) reserve() watchRow {
	if w == nil {
		return watchRow{}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.free) == 0 {
		w.free, w.rows = append(w.free, w.rows), w.rows+1
	}
	row := watchRow{w, w.free[len(w.free)-1]}
	w.free = w.free[:len(w.free)-1]
	return row
}

func (r watchRow) set(t *tree) {
	if r.table == nil {
		return
	}
	row := bytes.Repeat([]byte{' '}, rowSize)
	if text := fmt.Sprint(t.root, " ", t.mark); len(text) < rowSize {
		copy(row, text)
	}
	row[rowSize-1] = '\n'
	_, _ = r.table.file.WriteAt(row, int64(r.index*rowSize)) // a full disk is no reason to fail the trial
}

func (r watchRow) release() {
	if r.set(&tree{}); r.table != nil {
		r.table.mu.Lock()
		defer r.table.mu.Unlock()
		r.table.free = append(r.table.free, r.index)
	}
}
