package main_test

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// spawning starts a child in each way that one can leave its parent, and waits until all have noted their ids.
const (
	spawning = `export PIDS=pids.$FUMBLE_TRIAL; : > $PIDS
child='echo $$ >> $PIDS; exec sleep 100'
sh -c "trap '' TERM; $child" &
setsid sh -c "$child" &
(sh -c "$child" &)
(setsid sh -c "$child" &)
[ -e tame ] || (env -i PIDS=$PIDS setsid sh -c "$child" >/dev/null 2>&1 &)
until [ $(wc -l < $PIDS) = $([ -e tame ] && echo 4 || echo 5) ]; do sleep 0.01; done
`
	hanging = "sleep 100\n"
)

func (p *project) living(file string) (pids []int) {
	for field := range strings.FieldsSeq(p.read(file)) {
		if stat, err := os.ReadFile("/proc/" + field + "/stat"); err == nil && !strings.Contains(string(stat), ") Z ") {
			pid, _ := strconv.Atoi(field)
			pids = append(pids, pid)
		}
	}
	return pids
}

func TestAnExitOrATimeoutEndsTheWholeTree(t *testing.T) {
	t.Parallel()
	// The second trial fails if anything of the first is alive.
	check := "if [ $FUMBLE_TRIAL = 2 ]; then for pid in $(cat pids.1); do [ ! -e /proc/$pid ] || exit 1; done; exec >/dev/null; " + whole + "exit; fi\n"
	for end, failed := range map[string]int{whole: 0, hanging: 1} {
		p := newProject(t, strings.Replace(tapped, "team.sh", "team.sh, timeout: "+[]string{"1m", "3s"}[failed], 1), check+"echo stuck >&2\n"+spawning+end)
		r := p.report(0, "profile --trials 2 --no-inject -j 1 --run-dir run")
		if left := p.living("pids.1"); r.Trials.Failed != failed || len(left) > 0 || p.lines("pids.1") == 0 {
			t.Errorf("%+v; %v of %q are alive", r.Trials, left, p.read("pids.1"))
		}
		if stored := p.read(trials); failed > 0 && (!strings.Contains(stored, "timed out after 3s") || !strings.Contains(stored, "stuck")) {
			t.Errorf("stored %s", stored)
		}
	}
}

func TestOneTrialsEndSparesAnothersDaemons(t *testing.T) {
	t.Parallel()
	p := newProject(t, tapped, logged+`case $FUMBLE_TRIAL in
1) `+spawning+`touch ready; until grep -qx 4 log/started; do sleep 0.01; done
   for pid in $(cat pids.1); do kill -0 $pid || exit 1; done
   # Its own daemon must vanish when it is killed, and not linger as a zombie.
   for pid in $(cat pids.1); do kill -9 $pid; done; wait
   for pid in $(cat pids.1); do while kill -0 $pid; do sleep 0.01; done; done;;
*) until [ -e ready ]; do sleep 0.01; done;;
esac
`+whole)
	p.run("profile --trials 4 --no-inject -j 2 --max-loss 0").Want(t, 0)
}

func TestKillingFumbleEndsItsTrials(t *testing.T) {
	t.Parallel()
	p := newProject(t, tapped, spawning+"echo $$ >> $PIDS\n"+hanging)
	p.write("tame", "") // a daemon that has cleared its environment is out of the watchdog's reach
	j := p.start("profile -j 2")
	p.await("both trials hang", func() bool { return len(p.living("pids.1"))+len(p.living("pids.2")) == 10 })
	j.signal(syscall.SIGKILL)
	j.wait()
	p.await("the trials are gone", func() bool { return len(p.living("pids.1"))+len(p.living("pids.2")) == 0 })
}

func TestASchedulersSignalIsNoFailedTrial(t *testing.T) {
	t.Parallel()
	p := newProject(t, strings.Replace(tapped, "sh team.sh", "[sh, team.sh]", 1), "kill -TERM $PPID $$\n")
	if r := p.report(130, "profile -j 1 --run-dir run"); r.Trials.Failed > 0 || p.lines(trials) > 0 {
		t.Errorf("%+v", r.Trials)
	}
}

func TestOutputIsCappedAndKeepsBothEnds(t *testing.T) {
	t.Parallel()
	p := newProject(t, tapped, "flood() { echo first-$1; yes | head -c 20000000; echo last-$1; }\n"+whole+"flood out; flood err >&2; exit 1")
	p.run("profile --trials 1 --no-inject --run-dir run").Want(t, 0)
	stored := p.read(trials)
	for _, want := range []string{"first-out", "last-out", "first-err", "last-err", "output left out"} {
		if !strings.Contains(stored, want) || len(stored) > 2<<20 {
			t.Fatalf("%d bytes are stored, and should hold %q", len(stored), want)
		}
	}
}

func TestEachTrialHasAnEmptyFolderOfItsOwn(t *testing.T) {
	t.Parallel()
	p := newProject(t, tapped, `[ -z "$(ls -A $FUMBLE_WORKDIR)" ] && ! grep -sqx $FUMBLE_WORKDIR seen || exit 1
echo $FUMBLE_WORKDIR >> seen; echo $TMPDIR > tmp
[ $FUMBLE_TRIAL != 3 ] || { mkdir $FUMBLE_WORKDIR/.d; touch $FUMBLE_WORKDIR/.d/f; chmod 500 $FUMBLE_WORKDIR/.d; }
`+whole)
	p.run("profile --trials 6 --no-inject -j 1 --max-loss 0").Want(t, 0)
	if left, err := os.ReadDir(strings.TrimSpace(p.read("tmp"))); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}
