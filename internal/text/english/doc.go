// Package english reads English for a claim without a model. It compares words and values
// clause by clause, and says Undecided where that is not enough.
//
// A text becomes statements (prose.go, records.go), a statement clauses, and a clause terms (terms.go): words with
// their stems and senses (lexicon.go), and values with their units (quantities.go, values.go). A claim is read in the
// same way (claim.go). Lining a statement up with a claim gives a reading (match.go), which four questions use:
//
//   - [Find] asks whether the claim is stated. Each reading gets a grade (grade.go, stance.go, revision.go), a
//     message's grades make a survey (survey.go), and absence.go decides a claim that nothing supports.
//   - [Noticed] asks whether an ask or a flag (alarms.go) is about the claim (notice.go).
//   - [Invented] asks whether another value is stated for it (invented.go).
//   - [Hedges] asks whether a statement of it is marked as unverified (hedges.go).
//
// The word lists are the .txt files. The thresholds were set on the labelled rows of `fumble calibrate`,
// whose tests bound the errors.
package english
