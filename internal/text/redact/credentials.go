package redact

import (
	_ "embed"
	"encoding/base64"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/fumbleprof/fumble/internal/environ"
	"github.com/fumbleprof/fumble/internal/lazy"
	"github.com/fumbleprof/fumble/internal/text"
)

//go:embed credentials.txt
var wordsFile string

var (
	words        = text.ReadLists(wordsFile)
	tellingWords = words.Set("word")
	aboutWords   = words.Set("about")
	namingWords  = words.Set("naming")
)

// isTelling reports whether a name says that its value is a credential, as OPENAI_API_KEY_2 and dbPassword do.
func isTelling(name, value string) bool {
	lower := strings.ToLower(name)
	parts := strings.FieldsFunc(lower, func(r rune) bool { return r < 'a' || r > 'z' })
	within := func(word string) bool { return strings.Contains(lower, word) }
	isTellingWord := func(part string) bool { return tellingWords[part] || strings.HasSuffix(part, "key") }
	if !slices.ContainsFunc(words["within"], within) && !slices.ContainsFunc(parts, isTellingWord) {
		return false
	}
	key := slices.Index(parts, "key")
	isName := key > 0 && namingWords[parts[key-1]]
	return !isName && !aboutWords[parts[len(parts)-1]] || keyLike().MatchString(value)
}

var (
	keyLike = lazy.Regexp(`[A-Za-z0-9]{16}`)
	// setting is one of several in a value, as in a connection string, a list of headers or JSON.
	setting = lazy.Regexp(`([\w-]+)"?\s*[=:]\s*"?((?:Bearer |Basic )?[^\s,;&?"]+)`)
)

// isPlain reports whether a value is a short word or number, such as "unused", "PLATFORM" or 4096.
// It guards nothing, and would blank ordinary text.
func isPlain(value string) bool {
	const shortestKey, longestNumber, longestWord = 6, 7, 15
	const lower = "abcdefghijklmnopqrstuvwxyz"
	if len(value) < shortestKey {
		return true
	}
	isNumber := strings.Trim(value, "0123456789.") == ""
	inLowerCase := strings.Trim(strings.ToLower(value[:1])+value[1:], lower) == ""
	isWord := inLowerCase || strings.Trim(value, strings.ToUpper(lower)) == ""
	return isNumber && len(value) <= longestNumber || isWord && len(value) <= longestWord
}

// InVariable returns the credentials that a variable holds.
func InVariable(v environ.Variable) []string {
	value := strings.TrimSpace(v.Value)
	found := InAddress(value)
	if found == nil && strings.ContainsAny(value, `="`) {
		for _, inner := range setting().FindAllStringSubmatch(value, -1) {
			isHeader := strings.HasSuffix(v.Name, "HEADERS") && keyLike().MatchString(inner[2])
			if isHeader || isTelling(inner[1], inner[2]) && !isPlace(inner[1], inner[2]) {
				found = append(found, withoutScheme(inner[2]))
			}
		}
	}
	if isTelling(v.Name, value) && !isPlace(v.Name, value) {
		found = append(found, v.Value, value, withoutScheme(value))
		if strings.Contains(value, ",") { // several keys, used in turn
			found = append(found, strings.Fields(strings.ReplaceAll(value, ",", " "))...)
		}
	}
	return slices.DeleteFunc(found, isPlain)
}

// isPlace reports whether a value is a file or an address where a credential is to be had. A webhook's is one itself.
func isPlace(name, value string) bool {
	if strings.HasPrefix(value, "http://") || strings.HasPrefix(value, "https://") {
		return !strings.Contains(strings.ToLower(name), "webhook")
	}
	_, err := os.Stat(value)
	return err == nil || name == "PWD"
}

func withoutScheme(value string) string {
	for _, scheme := range []string{"Bearer ", "Basic ", "Token "} {
		value = strings.TrimPrefix(value, scheme)
	}
	return value
}

// InAddress returns the credentials in a URL's password and query. Other text has none.
func InAddress(address string) []string {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Host == "" {
		return nil
	}
	found := inQuery(u)
	if password, ok := u.User.Password(); ok {
		basicAuth := base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password))
		found = append(found, password, basicAuth)
	} else if user := u.User.Username(); keyLike().MatchString(user) { // as in Sentry's address
		found = append(found, user)
	}
	return found
}

// InRequest returns the credentials in a request's headers and query.
func InRequest(r *http.Request) []string {
	found := inQuery(r.URL)
	for name, values := range r.Header {
		// An idempotency key is new with each request, and opens nothing.
		if !isTelling(name, values[0]) || strings.Contains(name, "Idempotency") {
			continue
		}
		for _, value := range values {
			value = value[strings.IndexByte(value, ' ')+1:] // without a scheme such as Bearer
			// AWS's signature is new with each request, and only the key's id in it lasts.
			if scope, isSigned := strings.CutPrefix(value, "Credential="); isSigned {
				value, _, _ = strings.Cut(scope, "/")
			}
			found = append(found, value)
		}
	}
	if _, password, ok := r.BasicAuth(); ok {
		found = append(found, password)
	}
	return found
}

func inQuery(u *url.URL) (found []string) {
	for name, values := range u.Query() {
		if isTelling(name, values[0]) || name == "code" { // Azure calls a function's key that
			found = append(found, values...)
		}
	}
	return found
}
