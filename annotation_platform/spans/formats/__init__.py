"""The file formats that Crowdspan reads and writes, one module each."""
