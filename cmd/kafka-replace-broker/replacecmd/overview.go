package replacecmd

import (
	"fmt"
	"strconv"
	"time"

	"kafkaops/internal/app"
	"kafkaops/internal/cli"
	"kafkaops/internal/cli/render"
	"kafkaops/internal/cluster"
	"kafkaops/internal/op/move"
	"kafkaops/internal/op/replace"
	"kafkaops/internal/reassign"
	"kafkaops/internal/words"
)

type overviewDocument struct {
	Schema int `json:"schema"`
	replace.Overview
}

// answerWithOverview prints an overview as the result of a query. The closing line is left out of JSON.
func answerWithOverview(inv *app.Invocation, overview replace.Overview, closing string) {
	if inv.Format == cli.JSON {
		inv.Out.JSON(overviewDocument{Schema: render.Schema, Overview: overview})
		return
	}
	printOverview(inv.Out, overview)
	inv.Out.Linef("%s", closing)
}

func printOverview(out *render.Output, overview replace.Overview) {
	printBrokers(out, overview.Brokers)
	printLogDirs(out, overview.LogDirs)
	if overview.Demotions > 0 || overview.DemoteOnly {
		out.Linef("Phase one moves %s to other brokers, and copies no data.", words.Count(overview.Demotions, "leader"))
	}
	if !overview.DemoteOnly {
		out.Linef("%s", describeMove(overview))
	}
	if overview.Balance != nil {
		printBalance(out, *overview.Balance)
	}
	for _, retirement := range overview.Retire {
		if retirement.Stop == "" {
			out.Linef("Broker %s is not running, so it is retired without a command on its host.", retirement.ID)
		} else {
			out.Linef("Once broker %s is empty, it is stopped on %s with: %s", retirement.ID, retirement.Host, retirement.Stop)
		}
	}
}

func printBrokers(out *render.Output, brokers []reassign.BrokerSummary) {
	table := out.Table("BROKER", "RACK", "LEADERS", "REPLICAS", "SIZE", "TO COPY", "FREE", "ROOM")
	for _, b := range brokers {
		leaders := beforeAndAfter(strconv.Itoa(b.Before.Leaders), strconv.Itoa(b.After.Leaders))
		replicas := beforeAndAfter(strconv.Itoa(b.Before.Replicas), strconv.Itoa(b.After.Replicas))
		bytes := beforeAndAfter(words.Size(b.Before.Bytes), words.Size(b.After.Bytes))
		table.Row(b.ID.String(), b.Rack, leaders, replicas, bytes, words.Size(b.Incoming), freeSpace(b.Free), describeRoom(b))
	}
	table.Print()
}

func printLogDirs(out *render.Output, dirs []reassign.LogDirSummary) {
	if len(dirs) == 0 {
		return
	}
	table := out.Table("BROKER", "LOG DIRECTORY", "REPLICAS", "SIZE", "TO COPY", "FREE")
	for _, dir := range dirs {
		replicas := beforeAndAfter(strconv.Itoa(dir.Before.Replicas), strconv.Itoa(dir.After.Replicas))
		bytes := beforeAndAfter(words.Size(dir.Before.Bytes), words.Size(dir.After.Bytes))
		table.Row(dir.Broker.String(), dir.Path, replicas, bytes, words.Size(dir.Incoming), freeSpace(dir.Free))
	}
	table.Print()
}

func printBalance(out *render.Output, balance reassign.Balance) {
	if balance.LowerBound > 0 {
		out.Linef("Any plan that brings the sizes within the tolerance has to copy at least %s.", words.Size(balance.LowerBound))
	}
	if balance.Mended > 0 {
		out.Linef("The plan moves %s to a rack that the partition lacks.", words.Count(balance.Mended, "replica"))
	}
	for _, note := range balance.Notes {
		out.Linef("note: %s", note)
	}
}

func freeSpace(bytes int64) string {
	if bytes == cluster.UnknownSpace {
		return "unknown"
	}
	return words.Size(bytes)
}

// describeRoom is empty for a broker that gets nothing.
func describeRoom(b reassign.BrokerSummary) string {
	switch {
	case b.LacksRoom():
		return "NO"
	case b.After.Replicas <= b.Before.Replicas && b.Incoming == 0:
		return ""
	case b.Free == cluster.UnknownSpace:
		return "unknown"
	default:
		return "yes"
	}
}

func describeMove(overview replace.Overview) string {
	work := fmt.Sprintf("The move changes %s and copies %s", words.Count(overview.Partitions, "partition"), words.Size(overview.Bytes))
	switch {
	case overview.Throttle == move.Off:
		return work + ", with no throttle."
	case overview.Bytes == 0:
		return work + "."
	default:
		duration := time.Duration(overview.Seconds) * time.Second
		return fmt.Sprintf("%s, which takes at least %s at %s for each broker.", work, duration, overview.Throttle)
	}
}

func beforeAndAfter(before, after string) string {
	if before == after {
		return before
	}
	return before + " -> " + after
}
