package environ

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"github.com/fumbleprof/fumble/internal/lazy"
)

// A file holds variables. Its name is its path from the workflow's folder.
type file struct {
	path, name string
	unsure     bool
}

// findFiles returns the files that the command names, or else those that dotenv libraries find by themselves.
// Node's looks in the working folder alone. Python's starts at the script's folder, and goes up.
// With neither kind, a file such as .env.production may be the one that the code names.
func findFiles(dir string, words []string) (loaded, others []file, scripts []string) {
	var named, usual []file
	seen := map[string]bool{}
	add := func(to *[]file, path string, unsure bool) {
		if isFile(path) && !seen[path] {
			name, _ := filepath.Rel(dir, path)
			*to, seen[path] = append(*to, file{path, cmp.Or(name, path), unsure}), true
		}
	}
	folders := []string{dir}
	for _, word := range words {
		path := word[strings.LastIndexByte(word, '=')+1:]
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		switch info, err := os.Stat(path); {
		case err != nil:
		case isEnvFile(path):
			add(&named, path, false)
		case !filepath.IsLocal(word):
		case info.IsDir():
			folders = append(folders, path)
		default:
			folders = append(folders, filepath.Dir(path))
		}
	}
	for _, folder := range folders {
		for _, at := range []string{folder, nearestWithEnv(folder)} {
			add(&usual, filepath.Join(at, ".env"), at != dir)
			add(&usual, filepath.Join(at, ".env.local"), true)
		}
	}
	for _, path := range filesNear(folders) {
		if isEnvFile(path) {
			add(&others, path, true)
		} else if isScript(path) {
			scripts = append(scripts, path)
		}
	}
	if loaded = append(named, usual...); loaded == nil {
		loaded = slices.DeleteFunc(slices.Clone(others), func(f file) bool { return isBackup(f.name) })
	}
	return loaded, others, scripts
}

// filesNear lists the folders and two levels below them, within bounds that keep a large project cheap.
func filesNear(folders []string) (paths []string) {
	const levels, mostFolders, mostEntries = 3, 100, 500
	read := 0
	for range levels {
		var below []string
		for _, folder := range folders[:min(len(folders), mostFolders-read)] {
			read++
			f, err := os.Open(folder)
			if err != nil { // what fumble cannot read, the workflow cannot either
				continue
			}
			entries, _ := f.ReadDir(mostEntries)
			_ = f.Close()
			for _, entry := range entries {
				if path := filepath.Join(folder, entry.Name()); !entry.IsDir() {
					paths = append(paths, path)
				} else if !notOwn().MatchString(entry.Name()) {
					below = append(below, path)
				}
			}
		}
		folders = slices.Sorted(slices.Values(below))
	}
	slices.Sort(paths)
	return paths
}

var (
	notOwn = lazy.Regexp(`^(?:[._].*|node_modules|venv|env|vendor|site-packages|tests?|testdata|examples?)$`)
	backup = lazy.Regexp(`(?i)(?:[._-](?:old|bak|backup|orig|save)\d*|~)$`)
)

func isBackup(name string) bool { return backup().MatchString(name) }

var template = lazy.Regexp(`(?i)example|sample|template|dist`)

func isEnvFile(path string) bool {
	name := filepath.Base(path)
	return (strings.HasPrefix(name, ".env") || strings.HasSuffix(name, ".env")) && !template().MatchString(name)
}

// isFile leaves out a virtual environment that is named .env, and a pipe, which reading would use up.
func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// nearestWithEnv returns the first folder from dir upwards that has a .env, or else dir.
func nearestWithEnv(dir string) string {
	for at := dir; at != filepath.Dir(at); at = filepath.Dir(at) {
		if isFile(filepath.Join(at, ".env")) {
			return at
		}
	}
	return dir
}

// dollar stands for $ while the library parses. It would expand the $x of a password, which clients leave alone.
const dollar = "\uf8ff"

var reference = lazy.Regexp(`\$\{(\w+)(?::-([^}]*))?\}`)

// read skips a line that cannot be parsed, as dotenv libraries do, and expands ${NAME} as Python's does.
func (f file) read() (variables []Variable) {
	data, _ := os.ReadFile(f.path)
	source := strings.NewReplacer("\ufeff", "", "$", dollar).Replace(string(data))
	values, err := godotenv.Unmarshal(source)
	if err != nil {
		values = map[string]string{}
		for line := range strings.Lines(source) {
			one, _ := godotenv.Unmarshal(line)
			maps.Copy(values, one)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		variables = append(variables, Variable{name, expand(strings.Trim(values[name], "`"), values, 0), f.name, f.unsure})
	}
	return variables
}

func expand(value string, values map[string]string, depth int) string {
	const deepest = 4 // ends a cycle
	value = strings.ReplaceAll(value, dollar, "$")
	if depth == deepest {
		return value
	}
	return reference().ReplaceAllStringFunc(value, func(written string) string {
		parts := reference().FindStringSubmatch(written)
		return cmp.Or(os.Getenv(parts[1]), expand(values[parts[1]], values, depth+1), parts[2])
	})
}
