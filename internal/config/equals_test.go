package config

import "testing"

func TestEqualsKeepsEveryDigit(t *testing.T) {
	const long = "123456789012345678901234567"
	for written, want := range map[string]string{
		long:                           long,
		"{a: [" + long + ", True, ~]}": `{"a":[` + long + `,true,null]}`,
		"'12'":                         `"12"`,
	} {
		c, err := Parse("fumble.yaml", ".", "version: 1\nitems: {x: {path: $.a, equals: "+written+"}}")
		if err != nil {
			t.Fatal(err)
		}
		if got := string(c.Items[0].Equals); got != want {
			t.Errorf("%s is read as %s", written, got)
		}
	}
}
