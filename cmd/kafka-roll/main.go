// Command kafka-roll restarts a Kafka cluster's nodes while the cluster keeps serving clients.
package main

import "kafkaops/cmd/kafka-roll/rollcmd"

func main() { rollcmd.Program().Main() }
