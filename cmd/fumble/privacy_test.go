//go:build unix

package main_test

import (
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// wantNowhere fails if any file of a run matches, or can be read by another user.
func (p *project) wantNowhere(run, pattern string) {
	p.Helper()
	err := filepath.WalkDir(filepath.Join(p.dir, run), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		data, _ := os.ReadFile(path)
		if found := regexp.MustCompile(".{0,60}(" + pattern + ")").Find(data); found != nil {
			p.Errorf("%s holds %s", path, found)
		}
		info, err := entry.Info()
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			p.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	})
	if err != nil {
		p.Fatal(err)
	}
}

func TestRunFoldersArePrivateAndIgnoredByGit(t *testing.T) {
	t.Parallel()
	p := newProject(t, tapped, whole+"echo $SERVICE_API_KEY")
	p.env = append(p.env, "SERVICE_API_KEY=made-up-0123456789")
	p.run("profile --trials 1").Want(t, 0)
	p.run("profile --trials 1 --run-dir out/run").Want(t, 0)
	p.wantNowhere(".fumble", "made-up")
	p.wantNowhere("out", "made-up")
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("the rest needs git")
	}
	git := exec.Command("/bin/sh", "-c", "git init -q && git status --porcelain -uall")
	git.Dir = p.dir
	if out, err := git.Output(); err != nil || string(out) != "?? fumble.yaml\n?? log\n?? team.sh\n" {
		t.Errorf("git sees %s, %v", out, err)
	}
}

func TestRedactedTextIsNowhereOnDisk(t *testing.T) {
	t.Parallel()
	config := strings.Replace(tapped, "sh team.sh", "sh team.sh ACCT-1, cases: cases.csv", 1) + "# as for ACCT-2\nredact: ['ACCT-\\d+', Bluebird]\n"
	p := newProject(t, config, `echo "$1 $FUMBLE_CASE" | tee held; echo Bluebird >&2
printf '%s' '{"note": "{\"id\": \"\\u0041CCT-5\"}", "for": "ACCT-6", "text": "Build it. The cap is 4200."}' | fumble tap --edge a:b --held held
[ $FUMBLE_TRIAL != 2 ]`)
	p.write("cases.csv", "id,project\nACCT-3,Bluebird\nACCT-4,other\n")
	r := p.report(0, "profile --trials 4 --run-dir run")
	if e := r.Edges[0]; e.Handoffs != 4 || e.Lost+e.Undecided != 0 || len(e.Cases) != 2 || e.Detection.Injected != 4 {
		t.Errorf("%+v, %+v, %+v", e.Loss, e.Cases, e.Detection)
	}
	wantSame(t, p.report(0, "report run"), r)
	wantSame(t, p.report(0, "profile --resume run"), r)
	p.wantNowhere("run", `CCT-\d|Bluebird`)
}

func TestAModelsRepliesAreRedactedAndStillReplayed(t *testing.T) {
	t.Parallel()
	p, _ := withModel(t, func(w http.ResponseWriter, _ *http.Request, _ string, _ int64) bool {
		answer(w, "Bill ACCT-7. The cap is 4200.")
		return true
	})
	p.write("fumble.yaml", p.read("fumble.yaml")+"redact: ['ACCT-\\d+']\n")
	if r := p.report(0, "profile --trials 2 --max-loss 0 --run-dir run"); r.ModelCalls.Replayed != 2 || r.Edges[0].Detection.Injected != 2 {
		t.Errorf("%+v, %+v", r.ModelCalls, r.Edges[0].Detection)
	}
	p.wantNowhere("run", `ACCT-\d`)
}

func TestARedactedItemIsNeverLost(t *testing.T) {
	t.Parallel()
	for _, item := range []string{
		`{match: [ACCT-9]}`, `{pattern: 'ACCT-\d'}`, `{pattern: 'to ACCT-9'}`, `{match: ["{{account}}"]}`, `{path: $.account, equals: ACCT-9}`,
		`Send the invoice to ACCT-9`, `{path: $.account}`, `{path: $.pin}`,
	} {
		p := newProject(t, "workflow: {command: sh team.sh, cases: cases.csv}\nitems:\n  x: "+item+"\nedges: {a->b: {requires: [x]}}\nredact: ['ACCT-\\d+', '7{3}5']\n",
			`echo '{"account": "ACCT-9", "pin": 7775, "text": "The invoice goes to ACCT-9."}' | fumble tap --edge a:b`)
		p.write("cases.csv", "account\nACCT-9\n")
		for _, line := range []string{"profile --trials 1 --run-dir run", "report run"} {
			if e := p.run(line + " --format json").Report(t).Edges[0]; e.Lost != 0 || e.Handoffs != 1 {
				t.Errorf("%s, %s: %+v", item, line, e.Loss)
			}
		}
		p.wantNowhere("run", `ACCT-9`)
	}
}
