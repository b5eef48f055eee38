package readers

import (
	"fmt"
	"io"
)

const (
	// maxValue is the most bytes in one span, line or chat log, as in one request to the proxy.
	maxValue = 128 << 20
	// maxRatio bounds what a compressed file unpacks to beyond that. Copies of one run pack to a hundredth, and padding to a thousandth.
	maxRatio = 400
)

// A limitError ends the whole audit, since what it leaves unread may be a trace.
type limitError string

func (e limitError) Error() string { return string(e) }

var (
	errTooLarge = limitError(fmt.Sprintf("one value is over the limit of %d MiB; split it, or take out the files that it embeds", maxValue>>20))
	errTooDeep  = limitError("a value nests deeper than the limit of 10,000 levels; remove it")
	errTooDense = limitError(fmt.Sprintf("it unpacks to over %d times its size; if it is a trace, unpack it first", maxRatio))
)

// A counter counts what is read through it.
type counter struct {
	io.Reader
	bytes int64
	// check may end the reading.
	check func(more int) error
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.bytes += int64(n)
	if refusal := c.check(n); refusal != nil {
		return n, refusal
	}
	return n, err
}
