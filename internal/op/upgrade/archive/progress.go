package archive

// Step is what [Open] is doing with the tarball.
type Step string

// The steps. Only a URL has both.
const (
	Downloading Step = "downloading"
	Checking    Step = "checking"
)

// Progress says how many bytes of the tarball a step has read. Total is zero if the server does not give the size.
type Progress struct {
	Step        Step
	Done, Total int64
}

// progressWriter reports how many bytes have been written to it.
type progressWriter struct {
	Progress
	report func(Progress)
}

func (w *progressWriter) Write(p []byte) (int, error) {
	w.Done += int64(len(p))
	w.report(w.Progress)
	return len(p), nil
}
