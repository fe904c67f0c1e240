// Package faultsim has only tests. They run the shipped commands, as whole command lines, on package sim
// under seeded faults. A simulated operator follows the hints that the commands print.
//
// A seed decides a scenario: the cluster, the job, its flags and every fault. A world runs the scenario, and an
// operator types the commands. The seed fails if an action harms a partition or the quorum, if a node is left
// down, or if the hints do not finish the job. checks_test.go has those checks.
//
// The same model gives the golden JSON and continues the released files. It also plays stories: fixed lists of
// command lines, whose output is kept in testdata/transcripts. Package manual copies that output into the docs.
// story_test.go says how to write a story.
package faultsim
