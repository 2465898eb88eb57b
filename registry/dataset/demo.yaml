component: hoibench.data.demo:Demo
