component: hoibench.data.custom:Custom
