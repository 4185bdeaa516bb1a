"""The shortcuts for linear models, networks, kernel machines and nearest neighbours."""
