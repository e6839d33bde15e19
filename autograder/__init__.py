"""slopekit: teach and grade simple linear regression. docs/architecture.md is the map."""
