package store

// Record is exported for the schema's test.
type Record = record
