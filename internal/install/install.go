// Package install looks at how Kafka is installed on a host: the process, the files that it was
// started from, and the release that its next start would run.
package install

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"kafkaops/internal/cluster"
	"kafkaops/internal/fault"
	"kafkaops/internal/host"
	"kafkaops/internal/propfile"
	"kafkaops/internal/release"
)

// Runner runs commands on hosts.
type Runner interface {
	Run(context.Context, host.Target, host.Command) (host.Result, error)
}

// Host is one machine.
type Host struct {
	Runner Runner
	Target host.Target
}

const lookLimit = 30 * time.Second

// look runs a command that only reads: as the login, and through sudo only if that fails, since a
// narrow sudoers rule allows nothing but the service commands.
func (h Host) look(ctx context.Context, line string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, lookLimit)
	defer cancel()
	result, err := h.Runner.Run(ctx, h.Target, host.Command{Line: line, Unprivileged: true})
	if err == nil && result.Status != 0 && h.Target.Executor != host.Local && !h.Target.NoSudo {
		if again, err := h.Runner.Run(ctx, h.Target, host.Command{Line: line}); err == nil || fault.Of(err).Kind != fault.Refused {
			return output(again, err)
		}
	}
	return output(result, err)
}

func (h Host) lookAsLogin(ctx context.Context, line string) (string, error) {
	h.Target.NoSudo = true
	return h.look(ctx, line)
}

// errStatus tells a command that said no from a host that did not answer.
var errStatus = errors.New("status")

func unanswered(err error) bool { return err != nil && !errors.Is(err, errStatus) }

func output(result host.Result, err error) (string, error) {
	switch {
	case err != nil:
		return "", err
	case result.Status != 0:
		return result.Stdout, fmt.Errorf("%w %d: %s", errStatus, result.Status, strings.TrimSpace(result.Stderr))
	case result.Truncated:
		return "", errors.New("the answer is larger than 1 MiB")
	default:
		return result.Stdout, nil
	}
}

// ReadProperties reads a properties file.
func (h Host) ReadProperties(ctx context.Context, file string) (*propfile.File, error) {
	text, err := h.look(ctx, "cat -- "+shellescape.Quote(file))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", file, err)
	}
	return propfile.Parse(text), nil
}

// Process is a running Kafka, as its command line shows it.
type Process struct {
	PID  string
	Java string
	// JarFolders are those of its class path, as written there: through the install link, if it has one.
	JarFolders []string
	Properties string
	// Overrides beat the properties file.
	Overrides map[string]string
}

var mainClasses = []string{"kafka.Kafka", "io.confluent.support.metrics.SupportedKafka"}

const (
	onlyKafka = ` | grep -E '[j]ava.* (kafka\.Kafka|io\.confluent\.support\.metrics\.SupportedKafka) '`
	// readProc prints what ps would. Slim Linux images have no ps, and macOS has no /proc.
	readProc      = `sh -c 'cd /proc && for f in $(grep -ls java [0-9]*/cmdline); do printf "%s " "${f%/*}"; tr "\0" " " <"$f"; echo; done'`
	listProcesses = "ps -A -ww -o pid= -o args=" + onlyKafka + " || " + readProc + onlyKafka + " || true"
)

// Processes returns every Kafka that the host shows.
func (h Host) Processes(ctx context.Context) ([]*Process, error) {
	listing, err := h.lookAsLogin(ctx, listProcesses)
	if err != nil {
		return nil, fmt.Errorf("cannot list processes: %w", err)
	}
	var processes []*Process
	for line := range strings.Lines(listing) {
		if p := parseProcess(strings.Fields(line)); p != nil {
			processes = append(processes, p)
		}
	}
	return processes, nil
}

// FindProcess returns a node's process, or nil if the host shows none that is certainly the node's.
// A properties path, if known, tells it from other nodes on the host; else their files' ids do.
func (h Host) FindProcess(ctx context.Context, id cluster.NodeID, properties string) (*Process, error) {
	processes, err := h.Processes(ctx)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(processes, func(p *Process) bool { return p.Properties == properties }); at >= 0 {
		return processes[at], nil
	}
	if len(processes) == 1 && h.Target.Executor != host.Local {
		return processes[0], nil
	}
	for _, p := range processes {
		values, err := h.Settings(ctx, p)
		if unanswered(err) {
			return nil, err
		}
		if values["node.id"] == id.String() || values["broker.id"] == id.String() {
			return p, nil
		}
	}
	return nil, nil
}

func parseProcess(words []string) *Process {
	main := slices.IndexFunc(words, func(word string) bool { return slices.Contains(mainClasses, word) })
	// A wrapper, such as sudo or sh -c, has the same words after its own.
	if main < 2 || main+1 == len(words) || path.Base(words[1]) != "java" {
		return nil
	}
	p := &Process{PID: words[0], Java: words[1], Properties: words[main+1], Overrides: map[string]string{}}
	for i := 1; i < len(words); i++ {
		switch flag, word := words[i-1], words[i]; {
		case i < main && (flag == "-cp" || flag == "-classpath"):
			for entry := range strings.SplitSeq(word, ":") {
				if _, isCore := release.FromJar(path.Base(entry)); (isCore || path.Base(entry) == "*") && !slices.Contains(p.JarFolders, path.Dir(entry)) {
					p.JarFolders = append(p.JarFolders, path.Dir(entry))
				}
			}
		case i > main && (flag == "--override" || strings.HasPrefix(word, "--override=")):
			key, value, _ := strings.Cut(strings.TrimPrefix(word, "--override="), "=")
			p.Overrides[key] = value
		}
	}
	return p
}

// Settings returns what the process would be configured with if it were started again now.
func (h Host) Settings(ctx context.Context, p *Process) (map[string]string, error) {
	file, err := h.ReadProperties(ctx, p.Properties)
	if err != nil {
		return nil, err
	}
	values := file.Values()
	maps.Copy(values, p.Overrides)
	return values, nil
}

// JarFolders returns where Apache's and Confluent's layouts keep the broker's jars.
func JarFolders(root string) []string {
	return []string{path.Join(root, "libs"), path.Join(root, "share/java/kafka")}
}

// Installed returns the release whose jar lies in these folders, or zero if none does.
func (h Host) Installed(ctx context.Context, folders []string) (release.Version, error) {
	if len(folders) == 0 {
		return release.Version{}, nil
	}
	// Some of the folders need not exist, so the status says nothing.
	listing, err := h.look(ctx, "ls -1 -- "+shellescape.QuoteCommand(folders)+" 2>/dev/null | grep '^kafka_2'")
	if unanswered(err) {
		return release.Version{}, err
	}
	return onlyVersion(strings.Fields(listing))
}

// onlyVersion refuses a mix, since every jar in a folder joins the class path.
func onlyVersion(files []string) (release.Version, error) {
	var found release.Version
	for _, file := range files {
		version, isCore := release.FromJar(path.Base(file))
		if isCore && !found.IsZero() && version != found {
			return release.Version{}, fmt.Errorf("the jars of both %s and %s are installed", found, version)
		}
		if isCore {
			found = version
		}
	}
	return found, nil
}
