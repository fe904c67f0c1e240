package kafka

// Options says which cluster to reach and how.
type Options struct {
	Bootstrap []string
	// ClusterID, when set, makes any other cluster an error.
	ClusterID string
	// Properties are a Java or librdkafka client's settings.
	Properties map[string]string
	// PropertiesDir is the folder that relative paths in Properties start from.
	PropertiesDir string
}
