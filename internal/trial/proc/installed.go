package proc

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// linkInstalled links a folder of packages. If it has the project's own files, as a cache or an npm
// workspace is, it links each by itself, so that those lead to the copy and write there.
func (m *Mirror) linkInstalled(dir string) error {
	if filepath.Base(dir) != "node_modules" {
		m.readEditable(dir)
		return os.Symlink(dir, m.Path(dir))
	}
	return m.linkPackages(dir)
}

func (m *Mirror) linkPackages(dir string) error {
	entries, _ := os.ReadDir(dir)
	if !m.hasOwnFiles(dir, entries) {
		return os.Symlink(dir, m.Path(dir))
	}
	err := os.Mkdir(m.Path(dir), 0o700)
	for i := 0; err == nil && i < len(entries); i++ {
		switch path := filepath.Join(dir, entries[i].Name()); {
		case entries[i].Type() == fs.ModeSymlink:
			err = m.copyLink(path)
		case entries[i].IsDir() && entries[i].Name() == nodeCache:
			err = m.copyFolder(path)
		case isScope(entries[i]):
			err = m.linkPackages(path)
		default:
			err = os.Symlink(path, m.Path(path))
		}
	}
	return err
}

func isScope(entry fs.DirEntry) bool { return entry.IsDir() && entry.Name()[0] == '@' }

func (m *Mirror) hasOwnFiles(dir string, entries []fs.DirEntry) bool {
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		path := filepath.Join(dir, entry.Name())
		if isScope(entry) {
			inside, _ := os.ReadDir(path)
			return m.hasOwnFiles(path, inside)
		}
		if entry.Type() != fs.ModeSymlink {
			return entry.IsDir() && entry.Name() == nodeCache
		}
		target, _ := filepath.EvalSymlinks(path)
		return m.holds(target) && !strings.Contains(target, "node_modules")
	})
}

// readEditable notes where a virtual environment imports the project's own code from, after `pip install -e`.
func (m *Mirror) readEditable(venv string) {
	path := regexp.MustCompile(regexp.QuoteMeta(m.Source) + `(?:[/\\][^'"\r\n]*)?`)
	for _, name := range []string{"*.pth", "__editable__*.py"} {
		files, _ := filepath.Glob(filepath.Join(venv, "lib", "python*", "site-packages", name))
		for _, file := range files {
			data, _ := os.ReadFile(file)
			for _, dir := range path.FindAllString(string(data), -1) {
				if filepath.Ext(file) == ".py" { // it names each package, not the folder that they are in
					dir = filepath.Dir(dir)
				}
				m.PythonPath = append(m.PythonPath, m.Path(dir))
			}
		}
	}
}
