//go:build unix

package warm

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/fumbleprof/fumble/internal/trial/proc"
)

const canFork = true

type requests = *net.UnixConn

// An answer has the fork's Pid, and a second one its wait Status. Cold may come in place of the first, or with the second.
type answer struct {
	Pid    int
	Status syscall.WaitStatus
	Cold   string
}

// Run is proc.Run, in a fork. A ColdError says that the trial must be run in another way.
func (p *Parent) Run(ctx context.Context, dir string, env []string) (proc.Result, error) {
	p.started.Do(func() { p.start(env) })
	env = slices.Concat(env, []string{"PWD=" + dir}, p.assigned)
	return proc.Capture(func(stdout, stderr *os.File) error {
		line, err := p.ask(stdout, stderr)
		if err != nil {
			return err
		}
		defer line.Close()
		var forked, ended answer
		answers := json.NewDecoder(line)
		if json.NewEncoder(line).Encode(map[string]any{"dir": dir, "env": env}) != nil {
			return p.died(false)
		}
		// An import may hang. Without its pid a fork could not be ended, so the parent goes, and it with that.
		waiting := context.AfterFunc(ctx, p.end)
		err = answers.Decode(&forked)
		switch waiting(); {
		case err != nil:
			return p.died(false)
		case forked.Cold != "":
			return ColdError{Why: forked.Cold}
		}
		exit := proc.Follow(ctx, forked.Pid, env, func() syscall.WaitStatus {
			err = answers.Decode(&ended)
			return ended.Status
		})
		switch {
		case err != nil:
			return p.died(true)
		case ended.Cold != "":
			return ColdError{Why: ended.Cold, Ran: true}
		}
		return exit
	})
}

func (p *Parent) start(trial []string) {
	ctx, end := context.WithCancel(context.Background())
	ours, theirs, err := socketPair()
	p.end, p.requests = end, ours
	go func() {
		defer close(p.ended)
		var result proc.Result
		if err == nil {
			result, _ = proc.Run(ctx, p.command, p.dir, p.environment(trial), nil, theirs)
			_, _ = ours.Close(), theirs.Close()
		}
		p.log = strings.TrimSpace(result.Failure + "\n" + result.Stderr)
	}()
}

// ask hands the parent a trial's output, and returns the line on which it answers.
func (p *Parent) ask(stdout, stderr *os.File) (*net.UnixConn, error) {
	line, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	descriptors := syscall.UnixRights(int(theirs.Fd()), int(stdout.Fd()), int(stderr.Fd()))
	if p.requests != nil {
		if _, _, err = p.requests.WriteMsgUnix([]byte{0}, descriptors, nil); err == nil {
			return line, nil
		}
	}
	_ = line.Close()
	return nil, p.died(false)
}

func (p *Parent) died(ran bool) error {
	p.end()
	<-p.ended
	return ColdError{Why: "the process that imports the libraries ended: " + p.log[strings.LastIndex(p.log, "\n")+1:], Ran: ran}
}

func socketPair() (ours *net.UnixConn, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	file, theirs := os.NewFile(uintptr(pair[0]), ""), os.NewFile(uintptr(pair[1]), "")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return conn.(*net.UnixConn), theirs, nil
}
