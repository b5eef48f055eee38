// Package text parses what agents write. It says where things are, and leaves what they mean to its callers.
//
// A message is read in layers. [Layers] finds the JSON in a text, whole or cut short, and decodes each string
// as a layer that may hold JSON in turn. Outside JSON, a stretch gets a layer if it has backslash escapes, entities,
// terminal colours or the digits of another script. Every position maps back to the original bytes, so a change
// made through that map leaves each level valid.
//
// [Parse] divides a layer into blocks, and those into sentences and clauses. It also matches quotes, brackets and tags
// into pairs, which is all that it knows of XML, YAML and code: these come mixed with prose, and often do not parse.
//
// [Tokens] splits a layer's text into words, numbers, amounts and dates, in a form that can be compared. Where a
// spelling can be read two ways, the token has the likelier reading and says so, and its user can decline to decide.
//
// Clients resend their history with every call. [WithCache] lets all the readers of one trial read each message once.
package text
