package environ

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func project(t testing.TB, files map[string]string) string {
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		_ = os.MkdirAll(filepath.Dir(path), 0o700)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(root, "app")
}

func TestWhichFileCounts(t *testing.T) {
	for _, c := range []struct{ files, command, want string }{
		{"app/.env .env", "", "app/.env"},
		{"app/x .env", "", ".env, unsure"},
		{"app/src/main.py app/src/.env", "python src/main.py", "app/src/.env, unsure"},
		{"app/web/.env", "cd web && npm start", "app/web/.env, unsure"},
		{"app/conf/ci.env", "node --env-file=conf/ci.env a.js", "app/conf/ci.env"},
		{"app/.env.prod", "", "app/.env.prod, unsure"},
		{"app/.env app/.env.prod", "", "app/.env"},
		{"app/.env app/.env.local", "", "an error"},
		{"app/.env.example", "", ""},
		{"app/.env/pyvenv.cfg", "", ""},
	} {
		files := map[string]string{}
		for name := range strings.FieldsSeq(c.files) {
			files[name] = "GATEWAY_AT=" + name
		}
		v, err := Read(project(t, files), c.command).Lookup("GATEWAY_AT")
		got := v.Value
		if err != nil {
			got = "an error"
		} else if v.Unsure {
			got += ", unsure"
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestAFileIsReadAsDotenvLibrariesReadIt(t *testing.T) {
	t.Setenv("ZONE", "eu")
	t.Setenv("SET_TWICE", "shell")
	e := Read(project(t, map[string]string{"app/.env": "\ufeffA=1 # one\r\nsource other.sh!\r\nexport B='p$ASS#2'\r\n" +
		"C=https://${ZONE}.${HOST_NAME:-gw}/${A}\nD=${D}x\nSET_TWICE=file\n# caf\xe9\n"}))
	if got := fmt.Sprint(e.Get("A"), " ", e.Get("B"), " ", e.Get("C"), " ", e.Get("SET_TWICE")); got != "1 p$ASS#2 https://eu.gw/1 shell" {
		t.Errorf("got %s", got)
	}
}

func TestAllProxyIsHonoured(t *testing.T) {
	for _, name := range strings.Fields("http_proxy HTTP_PROXY https_proxy HTTPS_PROXY all_proxy no_proxy") {
		t.Setenv(name, "")
	}
	t.Setenv("ALL_PROXY", "socks5://127.0.0.1:1")
	t.Setenv("NO_PROXY", "near.test")
	for address, want := range map[string]string{"https://far.test": "socks5://127.0.0.1:1", "https://near.test": "<nil>"} {
		if got, err := (Environ{}).Transport().Proxy(httptest.NewRequest("GET", address, nil)); fmt.Sprint(got) != want || err != nil {
			t.Errorf("%s goes by %v, %v", address, got, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("A=\"${B:-x}\nB='", `K=1 sh -c 'a "b' --key`)
	dir := project(f, map[string]string{"app/.env": ""})
	f.Fuzz(func(t *testing.T, file, command string) {
		if err := os.WriteFile(filepath.Join(dir, ".env"), []byte("FIRST_OF_ALL=1\n"+file), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := Read(dir, command).Get("FIRST_OF_ALL"); got != "1" && !strings.Contains(file, "FIRST_OF_ALL") {
			t.Errorf("what follows a line made it %q", got)
		}
	})
}
