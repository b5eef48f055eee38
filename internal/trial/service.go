package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/fumbleprof/fumble/internal/trial/proc"
	"github.com/fumbleprof/fumble/internal/wire/proxy"
)

// services keeps copies of a service that fumble starts, and gives each one trial at a time. The command is their client.
type services struct {
	command
	runner *Runner

	mu   sync.Mutex
	idle []*service
}

func (l *services) reserve(ctx context.Context, spec Spec) (launcher, error) {
	if l.own != nil && l.own.mustCopy(spec) { // it then needs a copy that no other trial will use
		at, err := l.own.copyFor(spec)
		if err != nil {
			return nil, err
		}
		return l.start(ctx, at)
	}
	for s := l.take(); s != nil; s = l.take() {
		if s.isUp() {
			return s, nil
		}
		s.remove()
	}
	at, err := l.newPlace(false)
	if err != nil {
		return nil, err
	}
	return l.start(ctx, at)
}

func (l *services) take() (s *service) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if last := len(l.idle) - 1; last >= 0 {
		s, l.idle = l.idle[last], l.idle[:last]
	}
	return s
}

func (l *services) start(ctx context.Context, at place) (launcher, error) {
	s := &service{pool: l, place: at}
	if err := s.start(ctx); err != nil {
		s.remove()
		return nil, err
	}
	return s, nil
}

func (l *services) close() {
	for s := l.take(); s != nil; s = l.take() {
		s.remove()
	}
	l.command.close()
}

// A service is one copy. As a launcher it serves one trial, and closing gives it back.
type service struct {
	pool  *services
	place place
	port  string
	// home has the address that the copy was given. Its calls there are the trial's that it serves.
	home *watcher
	kill context.CancelFunc
	// ended closes once result is set.
	ended  chan struct{}
	result proc.Result
	// spoiled says that it may still be at work on its last trial.
	spoiled bool
}

func (s *service) start(ctx context.Context) (err error) {
	r := s.pool.runner
	life, kill := context.WithCancel(context.Background())
	s.kill, s.ended, s.home = kill, make(chan struct{}), r.newWatcher(life, Spec{}, kill)
	remotes, err := s.home.mountRemotes(r.config)
	if err == nil {
		s.port, err = freePort()
	}
	go func() {
		defer close(s.ended)
		if err == nil {
			env := slices.Concat(r.sharedEnvironment(), r.addresses(s.home.session), remotes, s.variables())
			command, env := s.pool.within(s.place, r.config.Workflow.Service.Start, env)
			s.result, _ = proc.Run(life, command, s.place.dir, append(env, "FUMBLE_WORKDIR="+s.place.workdir), nil)
		}
	}()
	if err != nil {
		return err
	}
	why := s.await(ctx)
	if why != "" {
		s.stop()
	}
	switch recording := s.home.session.Close(); {
	case recording.Fault != nil:
		return recording.Fault
	case recording.Refused:
		return ErrRefused
	case why != "":
		log := r.config.Redactor().With(recording.Secrets...).Text(s.log())
		return fmt.Errorf("the service %s. It must stay in the foreground, and listen on $FUMBLE_PORT at 127.0.0.1. %s", why, log)
	}
	return nil
}

func (s *service) variables() []string { return []string{"FUMBLE_PORT=" + s.port} }

// ports are those that were given out, since a copy takes a while to bind its own.
var ports sync.Map

func freePort() (string, error) {
	for {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return "", err
		}
		port := listener.Addr().(*net.TCPAddr).Port
		const longestStart = time.Minute
		given, taken := ports.Swap(port, time.Now())
		if err := listener.Close(); !taken || time.Since(given.(time.Time)) > longestStart {
			return strconv.Itoa(port), err
		}
	}
}

// await returns why the copy did not get ready, or "".
func (s *service) await(ctx context.Context) (why string) {
	workflow := s.pool.config.Workflow
	ctx, cancel := context.WithTimeout(ctx, workflow.Timeout)
	defer cancel()
	const long = 20 * time.Second
	defer time.AfterFunc(long, func() { s.pool.runner.note("waiting for the service to get ready on port %s", s.port) }).Stop()
	for {
		err := s.probe(ctx, workflow.Service.Ready)
		if err == nil {
			return ""
		}
		if ctx.Err() == nil || why == "" {
			why = err.Error()
		}
		select {
		case <-s.ended:
			return "ended before it was ready (" + cmp.Or(s.result.Failure, "exit status 0") + ")"
		case <-ctx.Done():
			return fmt.Sprintf("was not ready after %s (%s)", workflow.Timeout, why)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// probe asks for the path, or with none just connects.
func (s *service) probe(ctx context.Context, path string) error {
	address := "127.0.0.1:" + s.port
	if path == "" {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+path, nil)
	if err != nil {
		return err
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err
	}
	if response.StatusCode >= http.StatusBadRequest {
		err = fmt.Errorf("%s answered %s", path, response.Status)
	}
	return errors.Join(err, response.Body.Close())
}

func (s *service) launch(ctx context.Context, w *watcher, env []string) error {
	if w.isResumed() {
		s.stop()
		if err := s.start(ctx); err != nil {
			w.trial.Failure, w.trial.Stderr = "the service did not come back", err.Error()
			return nil
		}
	}
	// It goes with its client, before it can act on a refusal.
	spared := context.AfterFunc(ctx, s.kill)
	w.session.Answer(s.home.session)
	w.trial.Service = true
	err := s.pool.command.launch(ctx, w, append(slices.Clip(env), s.variables()...))
	if w.trial.Failure == "" {
		awaitQuiet(ctx, w.session)
	}
	wasKilled := !spared()
	s.spoiled = wasKilled || w.trial.Failure != "" || w.session.Requests() == 0
	if s.spoiled {
		died := !s.isUp() && !wasKilled
		if s.stop(); died {
			w.trial.Failure = cmp.Or(w.trial.Failure, "the service ended during the trial")
		}
		if w.trial.Failure != "" {
			w.trial.Stderr += "\n" + s.log()
		}
	}
	return err
}

// awaitQuiet keeps in a trial what the service goes on to do once it has answered, or the next trial would get those calls.
func awaitQuiet(ctx context.Context, session *proxy.Session) {
	const quiet = time.Second // a task that is queued with the answer starts well within this
	for requests, wasBusy := -1, false; ctx.Err() == nil && (wasBusy || requests != session.Requests()); {
		requests, wasBusy = session.Requests(), session.Busy()
		select {
		case <-ctx.Done():
		case <-time.After(quiet):
		}
	}
}

func (s *service) isUp() bool {
	select {
	case <-s.ended:
		return false
	default:
		return true
	}
}

// log returns the end of what a copy that has ended printed.
func (s *service) log() string {
	const most = 20
	lines := strings.Split(strings.TrimSpace(s.result.Stdout+"\n"+s.result.Stderr), "\n")
	if lines[0] == "" {
		return "The service printed nothing."
	}
	return "The service's log ends:\n" + strings.Join(lines[max(0, len(lines)-most):], "\n")
}

func (s *service) close() {
	if s.spoiled || s.place.mirror != nil {
		s.remove()
		return
	}
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	s.pool.idle = append(s.pool.idle, s)
}

func (s *service) stop() {
	s.kill()
	<-s.ended
}

func (s *service) remove() {
	s.stop()
	s.home.session.Close()
	s.place.remove()
}
