component: hoibench.models.ir_gnn:IrGnn
source: '"Interactivity Recognition Graph Neural Network (IR-GNN) Model for Improving Human–Object Interaction Detection"'
