sonde_library(report sonde_query external::jansson)
