"""What the daemon costs beside node_exporter and perf stat, and how that grows with the host."""
from . import cost_at_scale, cost_beside_peers

cost_beside_peers.main()
cost_at_scale.main()
