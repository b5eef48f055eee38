//go:build unix

package main_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

// Each folder under testdata/released holds runs as that release stored them, and beside each run the report
// that it gave. For an unfinished run, NAME-resumed.json is the report once resumed. Never write one again: add the next.
func TestReleasedRunsOpenWholeAndResume(t *testing.T) {
	t.Parallel()
	manifests, _ := filepath.Glob("testdata/released/*/*/manifest.json")
	if len(manifests) < 5 {
		t.Fatalf("found only %q", manifests)
	}
	for _, manifest := range manifests {
		release, run := filepath.Split(filepath.Dir(manifest))
		t.Run(filepath.Base(release)+"/"+run, func(t *testing.T) {
			p := newProject(t, "", "")
			p.dir = filepath.Join(p.dir, "release")
			if err := os.CopyFS(p.dir, os.DirFS(release)); err != nil {
				t.Fatal(err)
			}
			wantAllOf(t, p.read(run+".json"), p.run("report --format json "+run).Stdout)
			want := p.read(run + "-resumed.json")
			if want == "" {
				return
			}
			resume := "profile --format json --max-calls 100 --resume " + run
			if run == "killed" {
				resume += " --config fumble.yaml" // the project has moved
			}
			wantAllOf(t, want, p.run(resume).Want(t, 0).Stdout)
			wantAllOf(t, want, p.run("report --format json "+run).Stdout)
		})
	}
}

// wantAllOf checks that every field of one report is in another, which may have gained more, and may word its prose anew.
func wantAllOf(t *testing.T, want, got string) {
	t.Helper()
	var compare func(path string, want, got any)
	compare = func(path string, want, got any) {
		object, isObject := got.(map[string]any)
		list, isList := got.([]any)
		if fields, ok := want.(map[string]any); ok && isObject {
			if _, isSplit := fields["unaccounted"]; !isSplit && object["unaccounted"] != nil {
				object["not_reached"] = object["not_reached"].(float64) + object["failed_before"].(float64)
			}
			for name := range fields {
				if name != "warnings" && name != "reason" {
					compare(path+"."+name, fields[name], object[name])
				}
			}
		} else if elements, ok := want.([]any); ok && isList && len(elements) == len(list) {
			for i := range elements {
				compare(fmt.Sprint(path, ".", i), elements[i], list[i])
			}
		} else if !reflect.DeepEqual(want, got) {
			t.Errorf("%s is %v, want %v", path, got, want)
		}
	}
	var a, b any
	if json.Unmarshal([]byte(want), &a) != nil || json.Unmarshal([]byte(got), &b) != nil {
		t.Fatalf("not two reports: %.80q and %.80q", want, got)
	}
	compare("report", a, b)
}
