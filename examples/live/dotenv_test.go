//go:build live && linux

package live_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fumbleprof/fumble/internal/clitest"
)

var hosts = []string{"api.openai.com", "api.anthropic.com", "gateway.test", "other.test"}

// In each setting, URL and KEY stand for the client's variables. The workflow's folder is app.
var settings = []struct {
	name, shell string
	files       map[string]string
	mayRefuse   bool
}{
	{name: "both in .env", files: map[string]string{"app/.env": "URL=https://gateway.test\nKEY=dummy-file-1\n"}},
	{name: "as people write it", files: map[string]string{
		"app/.env": "# models\r\nnot a setting\r\nexport URL=\"https://gateway.test\" # ours\r\nKEY = 'dummy$FILE#2'\r\n"}},
	{name: "only a key", files: map[string]string{"app/.env": "KEY=dummy-file-3\n"}},
	{name: "only the shell's key", shell: "KEY=dummy-shell-4"},
	{name: "the shell's key", shell: "KEY=dummy-shell-5", files: map[string]string{"app/.env": "URL=https://gateway.test\n"}},
	{name: "the shell's address", shell: "URL=https://other.test", files: map[string]string{"app/.env": "URL=https://gateway.test\nKEY=dummy-file-6\n"}},
	{name: "above", files: map[string]string{".env": "URL=https://gateway.test\nKEY=dummy-file-7\n"}},
	{name: "above, with the shell's key", shell: "KEY=dummy-shell-8", files: map[string]string{".env": "URL=https://gateway.test\n"}, mayRefuse: true},
	{name: "here and above", files: map[string]string{".env": "URL=https://other.test\n", "app/.env": "KEY=dummy-file-9\n"}},
	{name: "an unused .env.local", mayRefuse: true, files: map[string]string{
		"app/.env": "URL=https://gateway.test\nKEY=dummy-file-10\n", "app/.env.local": "URL=https://other.test\n"}},
}

// The test runs itself again in a network namespace that has only loopback, where one mock is every host.
func TestDotenvCallsGoWhereTheyWouldAlone(t *testing.T) {
	inside := os.Getenv("ONLY_LOOPBACK") != ""
	for _, runtime := range [][3]string{{"python", "requirements.txt", "team.py"}, {"node", "package.json", "team.mjs"}} {
		packages := t.TempDir()
		must(t, os.CopyFS(packages, os.DirFS("testdata/dotenv-"+runtime[0])))
		bin := install(t, "dotenv-"+runtime[0], packages)
		if inside {
			t.Run(runtime[0], func(t *testing.T) { compareWithAlone(t, bin, packages, runtime[0], runtime[2]) })
		}
	}
	if inside {
		return
	}
	names := filepath.Join(t.TempDir(), "hosts")
	must(t, os.WriteFile(names, []byte("127.0.0.1 localhost "+strings.Join(hosts, " ")+"\n"), 0o600))
	again := exec.CommandContext(t.Context(), "unshare", "-rnm", "sh", "-c",
		`ip link set lo up && mount --bind "$0" /etc/hosts && exec "$@"`, names, os.Args[0], "-test.v", "-test.run", t.Name())
	again.Env = append(os.Environ(), "ONLY_LOOPBACK=1")
	out, err := again.CombinedOutput()
	t.Logf("%s", out)
	must(t, err)
}

func compareWithAlone(t *testing.T, bin, packages, program, script string) {
	certificate, calls := serveEveryHost(t)
	source, err := os.ReadFile(filepath.Join(packages, script))
	must(t, err)
	for _, client := range []string{"openai", "anthropic"} {
		named := strings.NewReplacer("URL", strings.ToUpper(client)+"_BASE_URL", "KEY", strings.ToUpper(client)+"_API_KEY")
		for _, s := range settings {
			command := fmt.Sprint(program, " ", script, " ", client)
			files := maps.Collect(maps.All(s.files))
			for name, text := range files {
				files[name] = named.Replace(text)
			}
			files["app/"+script], files["app/fumble.yaml"] = string(source), "workflow: {command: "+command+"}"
			dir := filepath.Join(clitest.Dir(t, files), "app")
			_ = os.Symlink(filepath.Join(packages, "node_modules"), filepath.Join(dir, "node_modules"))
			reached := func(line string) (string, int) {
				cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
				cmd.Dir, cmd.Env = dir, append(strings.Fields(named.Replace(s.shell)), "HOME="+t.TempDir(),
					"PATH="+bin+":"+os.Getenv("PATH"), "SSL_CERT_FILE="+certificate, "NODE_EXTRA_CA_CERTS="+certificate)
				code := clitest.Finish(t, cmd).Code
				select {
				case call := <-calls:
					return call, code
				default:
					return "nothing", code
				}
			}
			alone, _ := reached(command)
			under, code := reached(clitest.Binary(t) + " check")
			t.Logf("%s, %s: alone %s; under fumble %s", client, s.name, alone, under)
			if refused := s.mayRefuse && under == "nothing" && code == 2; under != alone && !refused {
				t.Errorf("%s, %s: alone it reaches %s, and under fumble %s", client, s.name, alone, under)
			}
			if alone == "nothing" && s.name != "above" { // Node's dotenv does not look there
				t.Errorf("%s, %s: the workflow made no call", client, s.name)
			}
		}
	}
}

// serveEveryHost returns the file of its certificate, and the host and key of each call.
func serveEveryHost(t *testing.T) (string, <-chan string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "mock"}, DNSNames: hosts, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	file := filepath.Join(t.TempDir(), "mock.pem")
	must(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600))

	calls := make(chan string, 10)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls <- r.Host + r.URL.Path + " with " + r.Header.Get("Authorization") + r.Header.Get("X-Api-Key")
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"choices":[{"message":{"role":"assistant","content":"Done."}}],"content":[{"type":"text","text":"Done."}]}`)
	}))
	must(t, server.Listener.Close())
	server.Listener, err = net.Listen("tcp", "127.0.0.1:443")
	must(t, err)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return file, calls
}
