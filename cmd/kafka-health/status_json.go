package main

import (
	"kafkaops/internal/cluster"
	"kafkaops/internal/health"
	"kafkaops/internal/render"
)

type statusDocument struct {
	Schema     int             `json:"schema"`
	ClusterID  string          `json:"cluster_id"`
	Status     health.Status   `json:"status"`
	Mode       cluster.Mode    `json:"mode"`
	Controller cluster.NodeID  `json:"controller"`
	Checked    int             `json:"partitions_checked"`
	Nodes      []nodeJSON      `json:"nodes"`
	Findings   []findingJSON   `json:"findings"`
	Notes      []findingJSON   `json:"notes"`
	Partitions []partitionJSON `json:"partitions"`
}

type nodeJSON struct {
	ID    cluster.NodeID `json:"id"`
	Roles []cluster.Role `json:"roles"`
	Host  string         `json:"host"`
	Up    bool           `json:"up"`
}

type findingJSON struct {
	Kind    health.Kind     `json:"kind"`
	Node    *cluster.NodeID `json:"node,omitempty"`
	Message string          `json:"message"`
	Hint    string          `json:"hint,omitempty"`
}

type partitionJSON struct {
	Topic     string           `json:"topic"`
	Partition int32            `json:"partition"`
	Leader    cluster.NodeID   `json:"leader"`
	Replicas  cluster.NodeIDs  `json:"replicas"`
	ISR       cluster.NodeIDs  `json:"isr"`
	MinISR    int              `json:"min_isr"`
	Problems  []health.Problem `json:"problems"`
}

func newStatusDocument(s *cluster.Snapshot, report health.Report) statusDocument {
	document := statusDocument{
		Schema: render.Schema, ClusterID: s.ClusterID, Status: report.Status, Mode: s.Mode, Controller: s.Controller, Checked: report.Checked,
		Nodes: []nodeJSON{}, Findings: findingsJSON(report.Findings), Notes: findingsJSON(report.Notes), Partitions: []partitionJSON{},
	}
	for _, node := range s.Nodes {
		document.Nodes = append(document.Nodes, nodeJSON{node.ID, node.Roles(), node.Host, node.Up()})
	}
	for _, sick := range report.Partitions {
		document.Partitions = append(document.Partitions,
			partitionJSON{sick.Topic, sick.Index, sick.Leader, render.List(sick.Replicas), render.List(sick.ISR), sick.MinISR, sick.Problems})
	}
	return document
}

func findingsJSON(findings []health.Finding) []findingJSON {
	shown := make([]findingJSON, len(findings))
	for i, finding := range findings {
		shown[i] = findingJSON{Kind: finding.Kind, Message: finding.Message, Hint: finding.Hint}
		if finding.Node != cluster.NoNode {
			shown[i].Node = &finding.Node
		}
	}
	return shown
}
