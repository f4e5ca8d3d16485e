package costs

// PerCall is what the gateway and the firewall bill for one request, in dollars.
const PerCall = (gatewayPerMillion + firewallPerMillion) / 1e6
