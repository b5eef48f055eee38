package store

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"

	"github.com/fumbleprof/fumble/traces"
)

// maxLine is the largest record of one trial.
const maxLine = 1 << 30

// A Run is an open run folder. It is safe for concurrent use.
type Run struct {
	Dir string
	// Damaged lists the lines that could not be read when the run was opened. Their trials count as not run.
	Damaged []int
	// Retried holds the numbers of trials that were run again after they failed.
	Retried map[int]bool

	lock  *flock.Flock
	file  *os.File
	index map[int][]extent // by number, of the trials that were there when the run was opened

	mu      sync.Mutex
	spent   *os.File
	size    int64
	unended bool // the last line is whole but for its line break
}

// An extent is where one arm of a trial is in the file.
type extent struct {
	variant string
	arm     traces.Arm
	offset  int64
	length  int
}

func (r *Run) open(mode int) (err error) {
	if r.file, err = os.OpenFile(filepath.Join(r.Dir, trialsFile), mode, 0o600); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s has no %s; copy the whole run folder", r.Dir, trialsFile)
	} else if err != nil {
		return err
	}
	r.index, r.Retried = map[int][]extent{}, map[int]bool{}
	scanner := bufio.NewScanner(r.file)
	scanner.Buffer(nil, maxLine)
	scanner.Split(splitKeepingEnds)
	for number := 1; scanner.Scan(); number++ {
		line := scanner.Bytes()
		ended := line[len(line)-1] == '\n'
		if !r.note(line) {
			if !ended {
				break // torn by a kill or a full disk, or still being written
			}
			r.Damaged = append(r.Damaged, number)
		}
		r.size, r.unended = r.size+int64(len(line)), !ended
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("%s has a line over the limit of %d MiB, so it is not a run's file", r.file.Name(), maxLine>>20)
	}
	return scanner.Err()
}

func splitKeepingEnds(data []byte, atEOF bool) (int, []byte, error) {
	if i := bytes.IndexByte(data, '\n'); i >= 0 {
		return i + 1, data[:i+1], nil
	} else if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// note indexes the line at r.size. A later record replaces an earlier one of its variant and arm,
// and an observed trial also voids the arms that repeated its predecessor.
func (r *Run) note(line []byte) bool {
	text := bytes.TrimLeft(line, "\ufeff \t\r\n")
	if len(text) == 0 {
		return true
	}
	number, arm := int(gjson.GetBytes(text, "number").Int()), traces.Arm(gjson.GetBytes(text, "arm").String())
	// The standard check bounds the depth of nesting.
	if number < 1 || arm == "" || !json.Valid(text) {
		return false
	}
	variant := gjson.GetBytes(text, "variant").String()
	r.index[number] = slices.DeleteFunc(r.index[number], func(e extent) bool {
		if e.variant == variant && e.arm == arm {
			r.Retried[number] = true
		}
		return e.variant == variant && (e.arm == arm || arm == traces.Observed)
	})
	r.index[number] = append(r.index[number], extent{variant, arm, r.size + int64(len(line)-len(text)), len(text)})
	return true
}

func (r *Run) mend() error {
	if err := r.file.Truncate(r.size); err != nil || !r.unended {
		return err
	}
	return r.write([]byte("\n"))
}

// Numbers returns the observed trials that were there when the run was opened, in order.
func (r *Run) Numbers() []int {
	var numbers []int
	for number := range r.index {
		if r.Has(number) {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// Has reports whether an observed trial was there when the run was opened.
func (r *Run) Has(number int) bool {
	return slices.ContainsFunc(r.index[number], func(e extent) bool { return e.arm == traces.Observed })
}

// Load returns the arms of a trial that the run has, of every variant.
func (r *Run) Load(number int) (arms []*traces.Trial, err error) {
	for _, at := range r.index[number] {
		line := make([]byte, at.length)
		if _, err := r.file.ReadAt(line, at.offset); err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		trial, err := decode(line)
		if err != nil {
			return nil, fmt.Errorf("%s: the record of %s trial %d is damaged: %w; delete its line and resume the run",
				r.file.Name(), at.arm, number, err)
		}
		arms = append(arms, trial)
	}
	return arms, nil
}

// Append adds a trial in one write.
func (r *Run) Append(trial *traces.Trial) error {
	line, err := encode(trial)
	if err != nil {
		return err
	}
	if len(line) >= maxLine {
		return fmt.Errorf("the record of trial %d is over the limit of %d MiB", trial.Number, maxLine>>20)
	}
	return r.write(line)
}

func (r *Run) write(line []byte) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, err := r.file.WriteAt(line, r.size); err != nil {
		// Take back any part that was written, so that a later line does not follow half of this one.
		return errors.Join(err, r.file.Truncate(r.size))
	}
	r.size += int64(len(line))
	return nil
}

// Close flushes the run to disk and releases it.
func (r *Run) Close() error {
	var errs []error
	if r.file != nil {
		if r.lock != nil {
			errs = append(errs, r.file.Sync())
		}
		errs = append(errs, r.file.Close())
	}
	if r.spent != nil {
		errs = append(errs, r.spent.Close())
	}
	if r.lock != nil {
		errs = append(errs, r.lock.Unlock())
	}
	return errors.Join(errs...)
}
