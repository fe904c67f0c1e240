package lab

import (
	"archive/zip"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A ToolClass is the main class of one of Kafka's tools, without its package,
// which differs between releases.
type ToolClass string

// Some of the tools. The simple name of any other works too.
const (
	TopicCommand              ToolClass = "TopicCommand"
	ReassignPartitionsCommand ToolClass = "ReassignPartitionsCommand"
	ConsumerGroupCommand      ToolClass = "ConsumerGroupCommand"
	ProducerPerformance       ToolClass = "ProducerPerformance"
	VerifiableProducer        ToolClass = "VerifiableProducer"
)

// Tool returns a command that runs one of the release's own tools, in a JVM
// tuned to start quickly. The caller passes --bootstrap-server or its like.
func (c *Cluster) Tool(ctx context.Context, class ToolClass, args ...string) *exec.Cmd {
	return c.tool(ctx, c.jvmFlags(QuickStartJVM), class, args)
}

// Program returns a command that runs a Java source file against the release's clients. It needs a JDK.
func (c *Cluster) Program(ctx context.Context, sourceFile string, args ...string) *exec.Cmd {
	return c.javaCommand(ctx, c.jvmFlags(QuickStartJVM), sourceFile, args...)
}

// StockTool is Tool with the JVM flags of Apache's scripts, for fair benchmarks.
func (c *Cluster) StockTool(ctx context.Context, class ToolClass, args ...string) *exec.Cmd {
	heap := "-Xmx256M"
	if class == ProducerPerformance || class == VerifiableProducer {
		heap = "-Xmx512M"
	}
	flags := slices.Concat(stockPerformanceFlags, []string{heap, "-Djdk.net.hosts.file=" + c.path("hosts")})
	return c.tool(ctx, flags, class, args)
}

func (c *Cluster) tool(ctx context.Context, flags []string, class ToolClass, args []string) *exec.Cmd {
	name, err := c.release.findClass(class)
	cmd := c.javaCommand(ctx, flags, name, args...)
	if err != nil {
		cmd.Err = err
	}
	return cmd
}

// findClass tries the tools' jar first: a tool that has moved there from the
// core jar may have left a deprecated forwarder behind.
func (r Release) findClass(class ToolClass) (string, error) {
	for _, artifact := range []string{"kafka-tools", "kafka_2.13"} {
		jar, err := zip.OpenReader(filepath.Join(r.cache, "jars", r.Version, artifact+"-"+r.Version+".jar"))
		if err != nil {
			return "", err
		}
		files := jar.File
		if err := jar.Close(); err != nil {
			return "", err
		}
		for _, file := range files {
			if strings.HasSuffix(file.Name, "/"+string(class)+".class") {
				return strings.ReplaceAll(strings.TrimSuffix(file.Name, ".class"), "/", "."), nil
			}
		}
	}
	return "", fmt.Errorf("release %s has no tool %s", r.Version, class)
}
