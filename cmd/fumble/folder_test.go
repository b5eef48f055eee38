//go:build unix

package main_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestATwinsDamageReachesNoFileAndNoLaterTrial(t *testing.T) {
	t.Parallel()
	const memo = "Build it. The cap is 4200.\n"
	for name, script := range map[string]string{
		"in place":       `got=$(fumble tap --edge a:b < state/memo); echo "$got" > state/memo`,
		"by rename":      `fumble tap --edge a:b < state/memo > next; mv next state/memo`,
		"by a link":      `got=$(fumble tap --edge a:b < state/memo); echo "$got" > pointer`,
		"by a variable":  `got=$(fumble tap --edge a:b < state/memo); echo "$got" > "$MEMO"`,
		"by .env":        `got=$(fumble tap --edge a:b < state/memo); echo "$got" > "${FILED:-$(cut -d= -f2 .env)}"`,
		"by a package":   `got=$(fumble tap --edge a:b < state/memo); echo "$got" > node_modules/state/memo`,
		"by an install":  `got=$(fumble tap --edge a:b < state/memo); echo "$got" > "${PYTHONPATH:-$(cat .venv/lib/*/*/own.pth)}/memo"`,
		"only for a bit": `fumble tap --edge a:b < state/memo > draft; pwd >> log/places; rm draft`,
		"with ../":       `cat ../neighbour node_modules/lib/index.js || exit 1; got=$(fumble tap --edge a:b < state/memo); echo "$got" > state/memo`,
	} {
		p := newProject(t, tapped, script)
		for file, text := range map[string]string{"state/memo": memo, "../neighbour": "", "node_modules/lib/index.js": ""} {
			p.write(file, text)
		}
		path := filepath.Join(p.dir, "state/memo")
		p.env = append(p.env, "MEMO="+path, "PYTHONPATH=")
		p.write(".env", "FILED="+path)
		p.write(".venv/pyvenv.cfg", "")
		p.write(".venv/lib/python3/site-packages/own.pth", filepath.Dir(path))
		p.sh("ln -s "+path+" pointer && ln -s ../state node_modules/state").Want(t, 0)
		r := p.report(0, "profile --trials 4 -j 1", "twins run in a copy")
		e := r.Edges[0]
		if e.Lost != 0 || e.Detection.Injected != 4 || r.Trials.FailedInjected > 0 || p.read("state/memo") != memo {
			t.Errorf("%s: %+v, %+v, and the memo says %q", name, e.Loss, r.Trials, p.read("state/memo"))
		}
		if inPlace := strings.Count("\n"+p.read("log/places"), "\n"+p.dir); p.read("log/places") != "" && inPlace != 4 {
			t.Errorf("%s: ran in\n%s", name, p.read("log/places"))
		}
	}
}

func TestAWorkflowThatWritesNothingIsNotCopied(t *testing.T) {
	t.Parallel()
	p := newProject(t, tapped, "mkdir -p __pycache__; date > __pycache__/a.pyc; date > node_modules/cache; pwd >> log/places\n"+whole)
	p.write("node_modules/lib.js", "")
	p.sh("fumble profile --trials 3 --run-dir run -o out.json > stdout 2> stderr").Want(t, 0)
	if got := strings.Count("\n"+p.read("log/places"), "\n"+p.dir); got != 6 {
		t.Errorf("ran in\n%s%s", p.read("log/places"), p.read("stderr"))
	}
}

func TestAWriteByATwinAloneIsReported(t *testing.T) {
	t.Parallel()
	p := newProject(t, tapped, strings.TrimSpace(whole)+" | grep -q 4200 || echo What cap >> questions")
	p.report(0, "profile --trials 5 -j 1", "questions changed after 1 twins")
	if p.lines("questions") != 1 {
		t.Errorf("the file has %q", p.read("questions"))
	}
}

func TestATwinCommitsToACopyOfTheRepository(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git")
	}
	for _, top := range []string{".", ".."} {
		p := newProject(t, tapped, strings.TrimSpace(whole)+` > plan; git add plan && git commit -q --allow-empty -m "$(cat plan)"`)
		p.env = append(p.env, "GIT_CONFIG_GLOBAL=/dev/null")
		p.sh("cd "+top+"; git init -q; git config user.name t; git config user.email t@example.com").Want(t, 0)
		r := p.report(0, "profile --trials 3 -j 1")
		if log := p.sh("git log --format=%s").Stdout; log != strings.Repeat("Build it. The cap is 4200.\n", 3) || r.Trials.FailedInjected > 0 {
			t.Errorf("in %s: %+v, with the commits\n%s", top, r.Trials, log)
		}
	}
}
