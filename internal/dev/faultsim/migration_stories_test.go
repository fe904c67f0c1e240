package faultsim

import (
	"kafkaops/internal/cli"
	"kafkaops/internal/dev/sim"
)

const (
	migrateCommand = "kafka-upgrade migrate "
	oneController  = " --controller 1@host-1:9093"
)

// addControllerHost begins a story on brokers that can migrate.
func (w *world) addControllerHost() {
	w.migration.controllers = 1
	w.prepareMigration()
}

func migrationStory(r recorder) {
	r.addControllerHost()
	r.run(migrateCommand+"--yes", cli.StatusUsage)
	r.run(migrateCommand+"--dry-run"+oneController, cli.StatusOK)
	r.run(migrateCommand+"--yes --until metadata"+oneController, cli.StatusOK)
	r.run("kafka-upgrade status", cli.StatusOK)
	r.run(migrateCommand+"--yes --revert", cli.StatusOK)
	r.run(migrateCommand+"--yes --until metadata"+oneController, cli.StatusOK)

	r.SetFaults(101, sim.Faults{StartFails: true})
	r.run(migrateCommand+"--yes", cli.StatusFailed)
	r.SetFaults(101, sim.Faults{})
	r.run(migrateCommand+"--yes", cli.StatusOK)
	r.run(migrateCommand+"--yes --finalize", cli.StatusOK)
	r.run(migrateCommand+"--yes --revert", cli.StatusRefused)
}
