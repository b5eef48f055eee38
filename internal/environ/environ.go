// Package environ knows the variables that a workflow would see if it ran alone: the
// shell's, those that its command line sets, and those in the .env files that it may load.
package environ

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// The sources that are not files.
const (
	Shell   = "the shell"
	Command = "the command"
)

// A Variable is one setting, and where it is from. A command's flags and other words count too.
type Variable struct {
	Name, Value string
	// Source is Shell, Command or the path of a file.
	Source string
	// Unsure marks a file that some dotenv libraries load and others do not.
	Unsure bool
}

func (v Variable) String() string { return v.Name + " in " + v.Source }

// An Environ is a workflow's variables. The zero value has the shell's alone.
type Environ struct {
	dir     string
	lines   string // of the command
	command []Variable
	// set are given to the workflow over the shell's, and beside are those of other commands.
	set, beside []Variable
	// loaded are from the files that the workflow is taken to load, and others from those beside them.
	loaded, others []Variable
	scripts        []string // paths
}

// Read returns the variables of a workflow that runs these command lines in dir.
func Read(dir string, lines ...string) Environ {
	e := Environ{dir: dir, lines: strings.Join(lines, "\n")}
	words := wordsOf(e.lines)
	e.command = settingsIn(words)
	loaded, others, scripts := findFiles(dir, words)
	e.scripts = scripts
	for _, f := range loaded {
		e.loaded = append(e.loaded, f.read()...)
	}
	for _, f := range others {
		e.others = append(e.others, f.read()...)
	}
	return e
}

// With returns the variables of the workflow if it is given these, as if by the shell.
func (e Environ) With(variables map[string]string) Environ {
	e.set = nil
	for name, value := range variables {
		e.set = append(e.set, Variable{Name: name, Value: value, Source: Shell})
	}
	return e
}

// Beside adds another's variables to those that All returns. None takes effect.
func (e Environ) Beside(other Environ) Environ {
	e.beside = slices.Concat(e.beside, other.set, other.command, other.loaded)
	return e
}

// All returns every variable that can be seen, whether or not it takes effect.
func (e Environ) All() []Variable {
	var shell []Variable
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		shell = append(shell, Variable{Name: name, Value: value, Source: Shell})
	}
	return slices.Concat(shell, e.set, e.command, e.loaded, e.others, e.beside)
}

// InFiles returns the variables of the files that the workflow may load, whether or not it is taken to.
func (e Environ) InFiles() []Variable {
	return slices.DeleteFunc(slices.Concat(e.loaded, e.others), func(v Variable) bool { return isBackup(v.Source) })
}

// OnCommandLine returns the value that the command gives a variable, which outranks all others.
func (e Environ) OnCommandLine(name string) string {
	if i := slices.IndexFunc(e.command, func(v Variable) bool { return v.Name == name }); i >= 0 {
		return e.command[i].Value
	}
	return ""
}

// Lookup returns the shell's variable, or else a file's. If two files disagree, it returns the first with an error.
func (e Environ) Lookup(name string) (Variable, error) {
	if i := slices.IndexFunc(e.set, func(v Variable) bool { return v.Name == name }); i >= 0 {
		return e.set[i], nil
	}
	if value, ok := os.LookupEnv(name); ok {
		return Variable{Name: name, Value: value, Source: Shell}, nil
	}
	var found Variable
	for _, v := range e.loaded {
		switch {
		case v.Name != name || v.Value == "":
		case found.Value == "":
			found = v
		case found.Value != v.Value:
			return found, fmt.Errorf("%s and %s give %s different values", found.Source, v.Source, name)
		}
	}
	return found, nil
}

// Get is Lookup for the value alone.
func (e Environ) Get(name string) string {
	v, _ := e.Lookup(name)
	return strings.TrimSpace(v.Value)
}

// Final returns the value that the workflow's own process gets, which the command may set.
func (e Environ) Final(name string) string { return cmp.Or(e.OnCommandLine(name), e.Get(name)) }

// Path returns the file that a variable names, or "".
func (e Environ) Path(name string) string {
	path := e.Final(name)
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(e.dir, path)
}

// NoProxy returns the hosts that are reached with no proxy.
func (e Environ) NoProxy() string { return cmp.Or(e.Get("no_proxy"), e.Get("NO_PROXY")) }

// Transport reaches a host by the proxy that the workflow's own client would use. Go by itself ignores ALL_PROXY.
func (e Environ) Transport() *http.Transport {
	proxy := func(name string) string {
		return cmp.Or(e.Get(strings.ToLower(name)), e.Get(name), e.Get("all_proxy"), e.Get("ALL_PROXY"))
	}
	proxies := httpproxy.Config{HTTPProxy: proxy("HTTP_PROXY"), HTTPSProxy: proxy("HTTPS_PROXY"), NoProxy: e.NoProxy()}
	choose := proxies.ProxyFunc()
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.Proxy = func(r *http.Request) (*url.URL, error) { return choose(r.URL) }
	transport.TLSClientConfig = &tls.Config{RootCAs: e.authorities()}
	return transport
}

// authorities returns the system's with those that the workflow's clients are told to trust, or nil for the system's alone.
func (e Environ) authorities() (pool *x509.CertPool) {
	for _, name := range []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "AWS_CA_BUNDLE"} {
		pem, err := os.ReadFile(e.Path(name))
		if err != nil {
			continue // it is not set, or the client could not read it either
		}
		if pool == nil {
			system, _ := x509.SystemCertPool()
			pool = cmp.Or(system, x509.NewCertPool())
		}
		pool.AppendCertsFromPEM(pem)
	}
	return pool
}
