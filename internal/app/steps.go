package app

import (
	"bufio"
	"encoding/json"
	"os"

	"kafkaops/internal/op"
)

// envStepsFile names the file in which kafka-verify collects the steps of the command that it wraps.
// A file reaches through scripts, and leaves the command its terminal, which a pipe for its output would not.
const envStepsFile = "KAFKAOPS_STEPS_FILE"

// StepsFile collects the steps of the suite's commands that run as children of this process.
type StepsFile struct{ file *os.File }

// NewStepsFile makes an empty temporary file. The caller must call Collect.
func NewStepsFile() (StepsFile, error) {
	file, err := os.CreateTemp("", "kafkaops-steps-")
	return StepsFile{file}, err
}

// Environment returns the variable that makes a child write to the file.
func (f StepsFile) Environment() string { return envStepsFile + "=" + f.file.Name() }

// Collect returns the steps in the order in which they were written, and removes the file.
func (f StepsFile) Collect() []op.Step {
	defer os.Remove(f.file.Name())
	defer f.file.Close()
	var steps []op.Step
	lines := bufio.NewScanner(f.file)
	for lines.Scan() {
		var step op.Step
		// A command that was killed may have left half a line.
		if json.Unmarshal(lines.Bytes(), &step) == nil {
			steps = append(steps, step)
		}
	}
	return steps
}

// appendStep reports no error, because a roll must not halt over a note for its observer.
// It never creates the file, so a command that outlives kafka-verify leaves nothing behind.
func appendStep(path string, step op.Step) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return
	}
	defer file.Close()
	_ = json.NewEncoder(file).Encode(step)
}
