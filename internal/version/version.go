// Package version names this build of fumble.
package version

// number is replaced by the linker in a release build. pyproject.toml reads it from this line.
var number = "0.1.0"

// String returns the version.
func String() string { return number }
