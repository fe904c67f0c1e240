// Package faultsim has only tests. They run roll, replace and upgrade on package sim under seeded
// faults, and fail if an action takes a partition offline or under min ISR, or loses the quorum.
// A seed decides the cluster, the operation, its flags and every fault.
package faultsim
