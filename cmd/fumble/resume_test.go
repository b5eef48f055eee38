//go:build unix

package main_test

import (
	"errors"
	"math/rand/v2"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fumbleprof/fumble/internal/clitest"
)

const trials = "run/trials.jsonl"

// waiting holds each trial after the second until a file named go exists.
const waiting = logged + "while [ $FUMBLE_TRIAL -gt 2 ] && [ ! -e go ]; do sleep 0.02; done\n" + whole

func startWaiting(t *testing.T) *job {
	p := newProject(t, tapped, waiting)
	j := p.start("profile --no-inject --trials 8 -j 2 --run-dir run --format json")
	p.await("two trials are in flight", func() bool { return p.lines("log/started") == 4 })
	return j
}

func (j *job) interrupt() {
	j.signal(syscall.SIGINT)
	j.await("fumble says that it is stopping", func() bool { return strings.Contains(j.read("stderr"), "Ctrl-C again") })
}

func TestCtrlCFinishesWhatIsInFlight(t *testing.T) {
	t.Parallel()
	j := startWaiting(t)
	j.interrupt()
	j.write("go", "")
	r := j.wait().Want(t, 130, "fumble profile --resume run", "only 4 of 8").Report(t)
	if r.Trials.Observed != 4 || r.Trials.Failed != 0 || r.Stopped != "interrupted" || j.lines("log/started") != 4 {
		t.Errorf("%+v, stopped %q, %d started", r.Trials, r.Stopped, j.lines("log/started"))
	}
	j.run("report run --max-loss 0").Want(t, 3)
	if r = j.report(0, "profile --resume run"); r.Trials.Observed != 8 || r.Stopped != "" || j.lines("log/started") != 8 {
		t.Errorf("resumed: %+v, stopped %q, %d started", r.Trials, r.Stopped, j.lines("log/started"))
	}
}

func TestASecondCtrlCOrASIGTERMKills(t *testing.T) {
	t.Parallel()
	for _, stop := range []func(*job){
		func(j *job) { j.interrupt(); j.signal(syscall.SIGINT) },
		func(j *job) { j.signal(syscall.SIGTERM) },
	} {
		j := startWaiting(t)
		stop(j)
		if r := j.wait().Want(t, 130, "--resume run").Report(t); r.Trials.Observed != 2 || r.Trials.Failed != 0 || j.lines(trials) != 2 {
			t.Errorf("%+v, %d stored", r.Trials, j.lines(trials))
		}
	}
}

func TestTwoProcessesCannotWriteOneRun(t *testing.T) {
	t.Parallel()
	j := startWaiting(t)
	j.run("profile --resume run").Want(t, 2, "another fumble process")
	j.run("profile --run-dir run").Want(t, 2, "another fumble process")
	j.run("report run").Want(t, 0, "only 2 of 8")
	j.write("go", "")
	j.wait().Want(t, 0)
	j.run("profile --run-dir run").Want(t, 2, "--resume run")
	j.run("profile --run-dir .").Want(t, 2, "not empty")
}

// varied loses by its seed, and fails in one trial.
var varied = logged + "[ $FUMBLE_TRIAL != 7 ] || { echo broke >&2; exit 1; }\n" + losing("FUMBLE_SEED % 3 == 0")

func TestKillsAtRandomMomentsChangeNothing(t *testing.T) {
	t.Parallel()
	const profile, jobs = "profile --trials 40 --seed 5 --max-loss 90% -j 3 --run-dir ", 3
	p := newProject(t, strings.Replace(tapped, "team.sh", "team.sh, cases: cases.csv", 1), varied)
	p.write("cases.csv", "id\nlima\noslo\nrome\n")
	unbroken := p.report(0, profile+"unbroken")
	runs := p.lines("log/started")
	p.write("log/started", "")

	random, kills := rand.New(rand.NewPCG(6, 7)), 0
	for p.lines(trials) < runs-10 {
		line, goal := "profile --resume run -j 3", p.lines(trials)+random.IntN(8)
		if p.read("run/manifest.json") == "" {
			line = profile + "run"
		}
		if kills == 0 {
			goal = 0 // as the folder is being made
		}
		j := p.start(line)
		p.await("more trials are stored", func() bool { return p.lines(trials) >= goal })
		time.Sleep(time.Duration(random.IntN(15_000)) * time.Microsecond)
		j.signal(syscall.SIGKILL)
		j.wait()
		kills++
	}
	wantSame(t, p.report(0, "profile --resume run"), unbroken)
	wantSame(t, p.report(0, "report run"), unbroken)
	t.Logf("%d kills, %d starts for %d runs", kills, p.lines("log/started"), runs)
	if unbroken.Trials.Failed != 1 || p.lines(trials) != runs || p.lines("log/started") > runs+kills*jobs {
		t.Errorf("%d stored and %d started, for %d runs and %d kills", p.lines(trials), p.lines("log/started"), runs, kills)
	}
}

func TestTornAndDamagedLinesAreRunAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t, tapped, logged+whole)
	unbroken := p.report(0, "profile --trials 3 -j 1 --run-dir run")
	stored := p.read(trials)
	for cut, again := range map[int]int{1: 0, 2: 1, 100: 1, len(stored): 6} {
		p.write(trials, stored[:len(stored)-cut])
		p.write("log/started", "")
		if wantSame(t, p.report(0, "profile --resume run"), unbroken); p.lines("log/started") != again || p.lines(trials) != 6 {
			t.Errorf("with %d bytes cut, %d were run again, and %d are stored", cut, p.lines("log/started"), p.lines(trials))
		}
	}
	p.write(trials, strings.Repeat("\x00", 40)+stored[40:])
	p.run("report run").Want(t, 0, "damaged", "only 2 of 3")
	wantSame(t, p.report(0, "profile --resume run"), unbroken)
	if r := p.report(0, "report run"); r.Trials != unbroken.Trials {
		t.Errorf("after the repair: %+v", r.Trials)
	}
}

func TestAFullDiskStopsTheRunAndLosesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, tapped, varied)
	const profile = "profile --trials 20 --format json --run-dir "
	unbroken := p.run(profile+"unbroken").Want(t, 0).Report(t)
	cmd := p.command("")
	limited := exec.Command("/bin/sh", "-c", "ulimit -f 8; exec fumble "+profile+"run")
	limited.Dir, limited.Env = cmd.Dir, cmd.Env
	clitest.Finish(t, limited).Want(t, 4, "cannot store trial", "--resume run")
	if stored := p.read(trials); !strings.HasSuffix(stored, "}\n") {
		t.Errorf("the file ends in %q", stored[max(len(stored)-20, 0):])
	}
	wantSame(t, p.report(0, "profile --resume run"), unbroken)
}

func TestResumeRefusesAChangedRun(t *testing.T) {
	t.Parallel()
	config := strings.Replace(tapped, "team.sh", "team.sh, cases: cases.csv", 1)
	files := map[string]string{"fumble.yaml": config, "team.sh": whole, "lib.sh": "x=1", "prompts/b.txt": "Build.", "cases.csv": "id\nlima\n"}
	p := newProject(t, config, whole)
	for name, text := range files {
		p.write(name, text)
	}
	p.run("profile --trials 2 --seed 4 --edge a:b --run-dir run").Want(t, 0)
	for name, change := range map[string][2]string{
		"team.sh": {lossy, "team.sh"}, "lib.sh": {"x=2", "lib.sh"}, "prompts/b.txt": {"Go.", "prompts/b.txt"}, "cases.csv": {"id\noslo\n", "the cases"},
		"fumble.yaml": {strings.Replace(config, `"4200"`, "42", 1), "items.cap.match"},
	} {
		p.write(name, change[0])
		p.run("profile --resume run").Want(t, 2, change[1], "start a new run")
		p.write(name, files[name])
	}
	for _, flag := range []string{"--seed 0", "--seed 5", "--trials 3", "--no-inject", "--shard 1/2", "--scope receiver"} {
		p.run("profile --resume run "+flag).Want(t, 2, "cannot resume")
	}
	p.write("fumble.yaml", "# a note\r\n"+strings.ReplaceAll(config, `"4200"`, "'4200'"))
	p.write("plot.sh", "echo new")
	p.run("profile --resume run --seed 4 --edge a->b").Want(t, 0)
}

func TestAWorkflowThatWritesCodeCanBeResumed(t *testing.T) {
	t.Parallel()
	p := newProject(t, tapped, "echo \\# $FUMBLE_TRIAL > built.sh\n"+whole)
	p.write("built.sh", "")
	p.run("profile --trials 2 --run-dir run").Want(t, 0, "built.sh changed during the run")
	p.run("profile --resume run").Want(t, 0)
}

func TestCtrlCOutlivesAClosedPipe(t *testing.T) {
	t.Parallel()
	p := newProject(t, tapped, waiting)
	cmd := p.command("profile --no-inject --trials 8 -j 2 --run-dir run")
	stderr, err := cmd.StderrPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	p.await("two trials are in flight", func() bool { return p.lines("log/started") == 4 })
	_ = errors.Join(stderr.Close(), cmd.Process.Signal(syscall.SIGINT))
	p.write("go", "")
	if _ = cmd.Wait(); p.lines(trials) < 4 || !strings.Contains(p.read("run/manifest.json"), `"ended"`) {
		t.Errorf("%v, with %d trials stored", cmd.ProcessState, p.lines(trials))
	}
}

func TestRetryFailedRerunsOnlyThoseAndSaysSo(t *testing.T) {
	t.Parallel()
	p := newProject(t, tapped, logged+"[ -e up ] || [ $((FUMBLE_TRIAL % 3)) != 0 ] || exit 1\n"+whole)
	p.run("profile --trials 7 --no-inject --max-loss 0 --run-dir run").Want(t, 3)
	p.write("up", "")
	p.write("log/started", "")
	p.run("profile --resume run").Want(t, 3, "2 of 7 observed trials failed")
	r := p.report(0, "profile --resume run --retry-failed -j 1", "2 failed trials were retried")
	if p.read("log/started") != "3\n6\n" || r.Trials.Retried != 2 || r.Trials.Failed != 0 {
		t.Errorf("started %q, %+v", p.read("log/started"), r.Trials)
	}
	wantSame(t, p.report(0, "report run"), r)
	p.run("profile --retry-failed").Want(t, 2, "--resume")
}

func TestARunThatOnlyFailsStopsAndShowsWhy(t *testing.T) {
	t.Parallel()
	p := newProject(t, tapped, logged+"[ -e up ] || { echo 'KeyError: the key' >&2; exit 3; }\n"+whole)
	for _, line := range []string{"profile --trials 500 --max-loss 5% --stop-early", "profile --trials 30 --no-inject --run-dir run", "profile --resume run"} {
		p.write("log/started", "")
		if p.run(line+" -j 1").Want(t, 4, "KeyError: the key", "exit status 3"); p.lines("log/started") != 5 {
			t.Errorf("%s: %d started", line, p.lines("log/started"))
		}
	}
	p.write("up", "")
	if r := p.report(0, "profile --resume run --retry-failed"); r.Trials.Observed != 30 || r.Trials.Failed != 0 {
		t.Errorf("%+v", r.Trials)
	}

	silent := newProject(t, tapped, logged+"sleep 1")
	if silent.run("profile --trials 500 -j 20").Want(t, 4, "no model call or tap"); silent.lines("log/started") > 60 {
		t.Errorf("%d silent trials started", silent.lines("log/started"))
	}
	if r := newProject(t, tapped, "").report(4, "profile --trials 50"); r.Trials.Observed != 50 {
		t.Errorf("trials that cost nothing were stopped: %+v", r.Trials)
	}
	// Quick failures overtake the first trial, which is sound.
	slow := newProject(t, tapped, logged+"[ $FUMBLE_TRIAL = 1 ] || exit 1\nuntil grep -qx 12 log/started; do sleep 0.02; done\n"+whole)
	slow.run("profile --trials 15 --no-inject -j 3").Want(t, 0, "14 of 15")
}
