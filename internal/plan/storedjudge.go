package plan

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/fumbleprof/fumble/internal/config"
)

// CheckJudge keeps a run from elsewhere from choosing where the user's key goes. A judge on
// another host is used only if a config of the user's own, outside the run, names it too.
func (m Manifest) CheckJudge(j *config.Judge) error {
	if j == nil || j.BaseURL == "" && j.KeyEnv == "" {
		return nil
	}
	if u, err := url.Parse(j.BaseURL); err == nil && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()) {
		return nil
	}
	run := resolved(m.Dir) + string(filepath.Separator)
	for _, path := range []string{config.DefaultFile, m.ConfigPath} {
		own, _ := config.Load(path)
		if own == nil || own.Judge == nil || strings.HasPrefix(resolved(path), run) {
			continue
		}
		if own.Judge.BaseURL == j.BaseURL && own.Judge.KeyEnv == j.KeyEnv {
			return nil
		}
	}
	return fmt.Errorf("%s would send a key of yours to its model judge at %s, which no config here names; "+
		"score it under your own with --config FILE", m.Dir, cmp.Or(j.BaseURL, j.Provider))
}

func resolved(path string) string {
	path, _ = filepath.Abs(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
