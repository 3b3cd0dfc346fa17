sonde_library(report sonde_advice sonde_query external::jansson)
